#pragma once

#include <string>

#include "core/snapshot.hpp"

namespace rdmatop::collector {

/// The GPUs on the PCI bus, and the ways by which a NIC could reach their memory.
Gpus read_gpus(const std::string& sysfs_root, const std::string& kernel_release);

}  // namespace rdmatop::collector
