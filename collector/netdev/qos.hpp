#pragma once

#include <string>
#include <string_view>

#include "core/port.hpp"

namespace rdmatop::collector {

inline constexpr std::size_t kDscpValues = 64;

/// PFC and the DSCP map, from the payload of a DCB_CMD_IEEE_GET reply.
void parse_dcb_reply(std::string_view payload, Qos& qos);
/// PFC and the DSCP map, from the kernel.
void query_dcb(const std::string& interface, Qos& qos);
/// The ECN switches that NVIDIA's own driver package offers under an interface's sysfs folder.
void read_ecn(const std::string& interface_path, Qos& qos);

}  // namespace rdmatop::collector
