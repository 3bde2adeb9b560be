#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rdmatop {

/// A port's global identifier. On RoCE it is an IPv6 address, or an IPv4 one mapped into IPv6.
struct Gid {
  std::array<std::uint8_t, 16> bytes{};

  /// Takes any IPv6 spelling, sysfs's included, and plain IPv4.
  static std::optional<Gid> parse(std::string_view text);
  /// As NCCL prints it: "::ffff:192.0.2.1", "fe80::ff:fe00:1".
  std::string text() const;
  /// As an IP address: "192.0.2.1" where it is mapped IPv4, else the same as text().
  std::string address() const;

  bool is_ipv4() const;
  bool is_link_local() const;
  /// An unused table entry: all zero, or a bare fe80:: prefix.
  bool is_empty() const;

  auto operator<=>(const Gid&) const = default;
};

}  // namespace rdmatop
