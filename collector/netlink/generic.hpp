#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "collector/netlink/socket.hpp"

/// Generic netlink, which carries devlink and ethtool.
namespace rdmatop::collector {

NetlinkRequest generic_request(std::string name, int family, std::uint8_t command, int flags = 0);
/// A reply's payload without its header.
std::string_view generic_attributes(std::string_view payload);
/// Fails with ENOENT where the kernel has no such family.
Result<int> find_generic_family(NetlinkSocket& socket, const std::string& name);

}  // namespace rdmatop::collector
