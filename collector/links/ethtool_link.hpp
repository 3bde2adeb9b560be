#pragma once

#include <string>
#include <string_view>

#include "collector/netlink/socket.hpp"
#include "core/cable.hpp"

namespace rdmatop::collector {

/// From the attributes of a FEC_GET reply.
void add_fec_statistics(std::string_view attributes, CableCounts& counts);

/// ethtool's netlink calls for one interface. Each holds the RTNL lock while the driver asks its firmware.
class EthtoolLink {
 public:
  static Result<EthtoolLink> open(std::string interface);

  /// Empty where the driver gives none.
  std::string down_reason();
  Status read_fec_statistics(CableCounts& counts);
  /// As ModuleMemory.
  Result<std::string> read_module(unsigned page, unsigned offset, unsigned length);

 private:
  EthtoolLink(NetlinkSocket socket, int family, std::string interface)
      : socket_(std::move(socket)), family_(family), interface_(std::move(interface)) {}
  NetlinkRequest request(const std::string& name, std::uint8_t command, std::uint32_t flags = 0) const;

  NetlinkSocket socket_;
  int family_;
  std::string interface_;
};

}  // namespace rdmatop::collector
