#include "probes/peer/address.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/text.hpp"

namespace rdmatop::probes {
namespace {

/// A leading dash is refused because the name goes into suggested ssh commands.
bool is_host_name(std::string_view host) {
  const auto allowed = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains(".-_:%", {&c, 1});
  };
  return !host.empty() && !host.starts_with('-') && std::all_of(host.begin(), host.end(), allowed);
}

}  // namespace

std::string Address::text() const {
  return contains(host, ":") ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

Result<Address> parse_address(std::string_view text, std::optional<std::uint16_t> default_port) {
  const auto refuse = [&](std::string_view why) {
    return Error{fmt::format("'{}' {}", text, why),
                 fmt::format("write it like 192.0.2.7:{0}, node17:{0} or [2001:db8::7]:{0}", kDefaultProbePort)};
  };
  std::string_view host = text;
  std::optional<std::string_view> port;
  const std::size_t colon = text.rfind(':');
  if (colon != std::string_view::npos && (text.find(':') == colon || text[colon - 1] == ']')) {
    host = text.substr(0, colon);
    port = text.substr(colon + 1);
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (!is_host_name(host)) return refuse("names no host or address");
  if (!port && !default_port) return refuse("needs both an address and a port");
  const std::optional<std::uint64_t> number = port ? parse_unsigned(*port) : *default_port;
  if (!number || *number > UINT16_MAX) return refuse("has no valid port");
  return Address{std::string(host), static_cast<std::uint16_t>(*number)};
}

}  // namespace rdmatop::probes
