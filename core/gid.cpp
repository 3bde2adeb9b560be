#include "core/gid.hpp"

#include <arpa/inet.h>

#include <algorithm>

namespace rdmatop {
namespace {

constexpr std::array<std::uint8_t, 12> kMappedIpv4Prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

std::string address_text(int family, const std::uint8_t* bytes) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return ::inet_ntop(family, bytes, text.data(), text.size());
}

}  // namespace

std::optional<Gid> Gid::parse(std::string_view text) {
  const std::string terminated(text);
  Gid gid;
  if (::inet_pton(AF_INET6, terminated.c_str(), gid.bytes.data()) == 1) return gid;
  std::copy(kMappedIpv4Prefix.begin(), kMappedIpv4Prefix.end(), gid.bytes.begin());
  if (::inet_pton(AF_INET, terminated.c_str(), &gid.bytes[kMappedIpv4Prefix.size()]) == 1) return gid;
  return std::nullopt;
}

std::string Gid::text() const { return address_text(AF_INET6, bytes.data()); }

std::string Gid::address() const {
  return is_ipv4() ? address_text(AF_INET, &bytes[kMappedIpv4Prefix.size()]) : text();
}

bool Gid::is_ipv4() const { return std::equal(kMappedIpv4Prefix.begin(), kMappedIpv4Prefix.end(), bytes.begin()); }

bool Gid::is_link_local() const { return bytes[0] == 0xfe && (bytes[1] & 0xc0) == 0x80; }

bool Gid::is_empty() const { return *this == Gid{} || *this == Gid{{0xfe, 0x80}}; }

}  // namespace rdmatop
