#include "analysis/limits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

/// Owners come largest first, so the first to name a cgroup is its largest.
void add_cgroup_limit(std::vector<Limit>& limits, Limit limit) {
  const auto same = [&](const Limit& other) { return other.kind == limit.kind && other.cgroup == limit.cgroup; };
  if (limit.max != kUnlimited && std::ranges::none_of(limits, same)) limits.push_back(std::move(limit));
}

}  // namespace

std::vector<Limit> limits_of(const Host& host, const Device& device, std::optional<std::uint64_t> max_qp) {
  std::vector<Limit> limits;
  const Resource& qps = device.resources[ResourceKind::Qp];
  std::optional<std::uint64_t> most = max_qp ? max_qp : qps.limit;
  if (const auto refused_at = device.firmware.refused_at_qps) most = std::min(most.value_or(kUnlimited), *refused_at);
  if (most > 0U && qps.used)
    limits.push_back({LimitKind::Device, *qps.used + device.firmware.devx_qps.value_or(0), *most});
  for (const Owner& owner : device.owners) {
    const auto pid = owner.pid();
    if (!pid) continue;
    for (const CgroupLimit& cgroup : owner.cgroup_limits) {
      add_cgroup_limit(limits, {LimitKind::CgroupObjects, cgroup.objects, cgroup.max_objects, pid, cgroup.path});
      add_cgroup_limit(limits, {LimitKind::CgroupHandles, cgroup.handles, cgroup.max_handles, pid, cgroup.path});
    }
    const Process& process = owner.process;
    if (process.pinned_bytes && process.memlock_limit_bytes.value_or(kUnlimited) != kUnlimited &&
        !process.memlock_exempt) {
      limits.push_back({LimitKind::Memlock, *process.pinned_bytes, *process.memlock_limit_bytes, pid});
    }
    if (process.mappings && host.max_map_count) {
      limits.push_back({LimitKind::MapCount, *process.mappings, *host.max_map_count, pid});
    }
  }
  return limits;
}

bool binds(const Limit& limit, const Owner& owner) {
  if (limit.kind == LimitKind::Device) return true;
  if (limit.kind == LimitKind::Memlock || limit.kind == LimitKind::MapCount) return limit.pid == owner.pid();
  return std::ranges::count(owner.cgroup_limits, limit.cgroup, &CgroupLimit::path) > 0;
}

std::string limit_name(const Limit& limit) {
  switch (limit.kind) {
    case LimitKind::Device: return "the device's QP limit";
    case LimitKind::CgroupObjects: return fmt::format("hca_object of cgroup {}", printable(limit.cgroup));
    case LimitKind::CgroupHandles: return fmt::format("hca_handle of cgroup {}", printable(limit.cgroup));
    case LimitKind::Memlock: return "the memlock limit";
    case LimitKind::MapCount: return "vm.max_map_count";
  }
  return {};
}

std::string limit_use(const Limit& limit) {
  const std::string share = format_percent(limit.share());
  if (limit.kind == LimitKind::Memlock) {
    return fmt::format("{} of {} pinned ({})", format_bytes(limit.used), format_bytes(limit.max), share);
  }
  constexpr auto kUnits = names("QP", "verbs object", "context", "byte", "mapping");
  static_assert(kUnits.size() == kEnumNames<LimitKind>.size());
  return fmt::format("{} of {} ({})", format_count(limit.used),
                     count_of(limit.max, kUnits[static_cast<std::size_t>(limit.kind)]), share);
}

}  // namespace rdmatop::analysis
