#pragma once

#include <string>
#include <vector>

#include "core/result.hpp"
#include "core/snapshot.hpp"

namespace rdmatop::probes {

/// `device` first, then the card's other ports, VFs and sub-functions, which share its firmware.
std::vector<std::string> devices_on_card_of(const Snapshot& snapshot, const std::string& device);

/// Fails, and names the users, if `snapshot` shows a process other than `own_pid` on the device, or a kernel client
/// that has QPs. It also fails if the users cannot be seen.
Status require_unused(const Snapshot& snapshot, const std::string& device, int own_pid);
/// The same for every device of its card.
Status require_card_unused(const Snapshot& snapshot, const std::string& device, int own_pid);

}  // namespace rdmatop::probes
