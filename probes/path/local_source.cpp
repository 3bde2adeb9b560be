#include "probes/path/local_source.hpp"

#include <fmt/format.h>
#include <ifaddrs.h>
#include <net/if_arp.h>
#include <netinet/in.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "core/text.hpp"
#include "os/files.hpp"

namespace rdmatop::probes {
namespace {

bool is_address_of_this_host(const GidEntry& entry) {
  ifaddrs* first = nullptr;
  if (!entry.gid.is_ipv4() || ::getifaddrs(&first) != 0) return false;
  const std::unique_ptr<ifaddrs, decltype(&::freeifaddrs)> list(first, ::freeifaddrs);
  for (const ifaddrs* own = first; own != nullptr; own = own->ifa_next) {
    if (own->ifa_addr == nullptr || own->ifa_addr->sa_family != AF_INET) continue;
    const in_addr& address = reinterpret_cast<const sockaddr_in*>(own->ifa_addr)->sin_addr;
    // An address may have a label, such as "eth0:1".
    if (split(own->ifa_name, ':').front() == entry.netdev &&
        std::memcmp(&address, &entry.gid.bytes[entry.gid.bytes.size() - sizeof address], sizeof address) == 0) {
      return true;
    }
  }
  return false;
}

/// For these three the kernel takes the larger of the interface's value and that of "all".
std::optional<std::uint64_t> read_ipv4_setting(const std::string& netdev, std::string_view name) {
  const auto read = [&](std::string_view of) {
    return read_number(fmt::format("/proc/sys/net/ipv4/conf/{}/{}", of, name));
  };
  return std::max(read(netdev), read("all"));
}

}  // namespace

std::optional<std::string> SourceChecks::why_dropped() const {
  if (!accept_local) return "accept_local is 0 on " + netdev;
  if (strict_rp_filter) return "rp_filter is 1 on " + netdev;
  return std::nullopt;
}

std::string SourceChecks::assignment(std::string_view name, int value) const {
  std::string escaped = netdev;
  std::ranges::replace(escaped, '.', '/');
  return fmt::format("net.ipv4.conf.{}.{}={}", escaped, name, value);
}

std::optional<SourceChecks> read_source_checks(const ProbePort& port) {
  if (!port.gid || !is_address_of_this_host(*port.gid)) return std::nullopt;
  const std::string& netdev = port.gid->netdev;
  const std::optional<std::uint64_t> accept_local = read_ipv4_setting(netdev, "accept_local");
  if (!accept_local) return std::nullopt;
  return SourceChecks{netdev, *accept_local != 0, read_ipv4_setting(netdev, "rp_filter") == 1,
                      read_ipv4_setting(netdev, "arp_ignore") == 0};
}

bool has_unanswered_arp(const ProbePort& from, const ProbePort& to) {
  constexpr std::size_t kMaxTableBytes = 64 << 20;
  if (!from.gid || !to.gid) return false;
  const std::string table = read_file("/proc/net/arp", kMaxTableBytes).value_or("");
  const std::string wanted = to.gid->gid.address();
  return std::ranges::any_of(split(table, '\n'), [&](std::string_view line) {
    // Address, hardware type, flags, hardware address, mask, interface.
    const std::vector<std::string_view> columns = words(line);
    return columns.size() == 6 && columns[0] == wanted && columns[5] == from.gid->netdev &&
           (parse_unsigned(columns[2]).value_or(ATF_COM) & ATF_COM) == 0;
  });
}

}  // namespace rdmatop::probes
