#pragma once

#include <string>

#include "analysis/look_back.hpp"

/// The files of a bundle that no other command prints.
namespace rdmatop::cli {

/// With a `sysfs_root`, the review is of this host, whose software is then listed too.
std::string bundle_versions(const Snapshot& snapshot, const std::optional<std::string>& sysfs_root);
/// This host's own lines about RDMA where they can be read, and otherwise those that the samples hold.
std::string bundle_kernel_log(const analysis::Review& review, bool of_this_host);

}  // namespace rdmatop::cli
