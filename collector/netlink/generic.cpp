#include "collector/netlink/generic.hpp"

#include <linux/genetlink.h>

#include <algorithm>

#include "collector/netlink/attributes.hpp"

namespace rdmatop::collector {

NetlinkRequest generic_request(std::string name, int family, std::uint8_t command, int flags) {
  const genlmsghdr header{.cmd = command, .version = 1};
  NetlinkRequest request(std::move(name), family, flags);
  request.header({reinterpret_cast<const char*>(&header), sizeof header});
  return request;
}

std::string_view generic_attributes(std::string_view payload) {
  return payload.substr(std::min(payload.size(), sizeof(genlmsghdr)));
}

Result<int> find_generic_family(NetlinkSocket& socket, const std::string& name) {
  NetlinkRequest request = generic_request("CTRL_CMD_GETFAMILY " + name, GENL_ID_CTRL, CTRL_CMD_GETFAMILY);
  int family = 0;
  TRY(socket.exchange(request.text(CTRL_ATTR_FAMILY_NAME, name), [&](std::string_view payload) {
    for_each_attribute(generic_attributes(payload), [&](const Attribute& a) {
      if (a.type == CTRL_ATTR_FAMILY_ID) family = a.as<std::uint16_t>().value_or(0);
    });
  }));
  return family;
}

}  // namespace rdmatop::collector
