#include "core/qp.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/address_book.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop {

std::string QpPath::address() const { return gid ? gid->address() : lid_address(lid.value_or(0)); }

std::string QpPath::peer() const {
  return host.empty() ? address() : fmt::format("{} ({})", printable(host_and_device(host, device)), address());
}

std::string QpPath::settings() const {
  std::vector<std::string> parts;
  if (gid_index) parts.push_back(fmt::format("GID index {}", *gid_index));
  if (traffic_class) parts.push_back(fmt::format("traffic class {}", *traffic_class));
  if (service_level > 0 || (service_level && !gid)) parts.push_back(fmt::format("SL {}", *service_level));
  if (mtu) parts.push_back(fmt::format("MTU {}", *mtu));
  if (timeout) parts.push_back(fmt::format("timeout {}", *timeout));
  if (retries) parts.push_back(count_of(*retries, "retry", "retries"));
  return join(parts, ", ");
}

const Qp* QpTable::find(std::uint32_t qpn) const {
  const auto found = std::ranges::lower_bound(qps, qpn, {}, &Qp::qpn);
  return found != qps.end() && found->qpn == qpn ? &*found : nullptr;
}

std::vector<QpCount> count_by_type_and_state(const std::vector<Qp>& qps) {
  std::array<std::array<std::uint64_t, kEnumNames<QpState>.size()>, kEnumNames<QpType>.size()> tally{};
  for (const Qp& qp : qps) ++tally[static_cast<std::size_t>(qp.type)][static_cast<std::size_t>(qp.state)];
  std::vector<QpCount> counts;
  for (const QpType type : all_of_enum<QpType>()) {
    for (const QpState state : all_of_enum<QpState>()) {
      const std::uint64_t count = tally[static_cast<std::size_t>(type)][static_cast<std::size_t>(state)];
      if (count > 0) counts.push_back({type, state, count});
    }
  }
  return counts;
}

}  // namespace rdmatop
