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

Result<Address> parse_address(std::string_view text, std::optional<std::uint16_t> default_port) {
  const auto refuse = [&](std::string_view why) {
    return Error{fmt::format("'{}' {}", text, why),
                 fmt::format("write it like 192.0.2.7:{0}, node17:{0} or [2001:db8::7]:{0}", kDefaultProbePort)};
  };
  const AddressParts parts = split_address(text);
  if (!is_host_name(parts.host)) return refuse("names no host or address");
  const std::optional<std::uint16_t> port = parts.has_port ? parts.port : default_port;
  if (!port) return refuse(parts.has_port ? "has no valid port" : "needs both an address and a port");
  return Address{std::string(parts.host), *port};
}

}  // namespace rdmatop::probes
