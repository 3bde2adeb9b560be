#include "probes/endpoint/ip_stack.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>

namespace rdmatop::probes {
namespace {

constexpr std::uint16_t kRocePort = 4791;

/// An IPv6 socket takes mapped IPv4 addresses, which is how an IPv4 GID is stored.
sockaddr_in6 socket_address(const Gid& gid, std::uint16_t port) {
  sockaddr_in6 address{.sin6_family = AF_INET6, .sin6_port = htons(port)};
  std::memcpy(&address.sin6_addr, gid.bytes.data(), gid.bytes.size());
  return address;
}

in_addr ipv4_of(const Gid& gid) {
  in_addr address{};
  std::memcpy(&address, &gid.bytes[gid.bytes.size() - sizeof address], sizeof address);
  return address;
}

}  // namespace

bool has_route(const Gid& from, const Gid& to) {
  if (to.is_link_local()) return true;
  const UniqueFd socket(::socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const sockaddr_in6 source = socket_address(from, 0);
  const sockaddr_in6 destination = socket_address(to, kRocePort);
  if (!socket || ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&source), sizeof source) != 0) return true;
  return ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&destination), sizeof destination) == 0;
}

Gid probe_group() { return *Gid::parse("239.192.82.68"); }

Checked<UniqueFd> join_ip_group(const Gid& own_address) {
  UniqueFd socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const ip_mreq membership{ipv4_of(probe_group()), ipv4_of(own_address)};
  if (!socket || ::setsockopt(socket.get(), IPPROTO_IP, IP_ADD_MEMBERSHIP, &membership, sizeof membership) != 0) {
    return call_failed("IP_ADD_MEMBERSHIP", errno);
  }
  return socket;
}

}  // namespace rdmatop::probes
