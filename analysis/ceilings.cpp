#include "analysis/ceilings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

/// Holders come largest first, so the first to name a cgroup is its largest.
void add_cgroup_ceiling(std::vector<Ceiling>& ceilings, Ceiling ceiling) {
  const auto same = [&](const Ceiling& other) { return other.kind == ceiling.kind && other.cgroup == ceiling.cgroup; };
  if (ceiling.limit != kUnlimited && std::ranges::none_of(ceilings, same)) ceilings.push_back(std::move(ceiling));
}

}  // namespace

std::vector<Ceiling> ceilings_of(const Host& host, const Device& device, std::optional<std::uint64_t> max_qp) {
  std::vector<Ceiling> ceilings;
  const Resource& qps = device.resources[ResourceKind::Qp];
  if (const auto limit = max_qp ? max_qp : qps.limit; limit > 0U && qps.used) {
    ceilings.push_back({CeilingKind::Device, *qps.used, *limit});
  }
  for (const Holder& holder : device.holders) {
    const auto pid = holder.pid();
    if (!pid) continue;
    for (const CgroupLimit& cgroup : holder.cgroup_limits) {
      add_cgroup_ceiling(ceilings, {CeilingKind::CgroupObjects, cgroup.objects, cgroup.max_objects, pid, cgroup.path});
      add_cgroup_ceiling(ceilings, {CeilingKind::CgroupHandles, cgroup.handles, cgroup.max_handles, pid, cgroup.path});
    }
    const Process& process = holder.process;
    if (process.pinned_bytes && process.memlock_limit_bytes.value_or(kUnlimited) != kUnlimited &&
        !process.memlock_exempt) {
      ceilings.push_back({CeilingKind::Memlock, *process.pinned_bytes, *process.memlock_limit_bytes, pid});
    }
    if (process.mappings && host.max_map_count) {
      ceilings.push_back({CeilingKind::MapCount, *process.mappings, *host.max_map_count, pid});
    }
  }
  return ceilings;
}

bool binds(const Ceiling& ceiling, const Holder& holder) {
  if (ceiling.kind == CeilingKind::Device) return true;
  if (ceiling.kind == CeilingKind::Memlock || ceiling.kind == CeilingKind::MapCount) return ceiling.pid == holder.pid();
  return std::ranges::count(holder.cgroup_limits, ceiling.cgroup, &CgroupLimit::path) > 0;
}

std::string ceiling_name(const Ceiling& ceiling) {
  switch (ceiling.kind) {
    case CeilingKind::Device: return "the device's QP limit";
    case CeilingKind::CgroupObjects: return fmt::format("hca_object of cgroup {}", printable(ceiling.cgroup));
    case CeilingKind::CgroupHandles: return fmt::format("hca_handle of cgroup {}", printable(ceiling.cgroup));
    case CeilingKind::Memlock: return "the memlock limit";
    case CeilingKind::MapCount: return "vm.max_map_count";
  }
  return {};
}

std::string ceiling_use(const Ceiling& ceiling) {
  const std::string share = format_percent(ceiling.share());
  if (ceiling.kind == CeilingKind::Memlock) {
    return fmt::format("{} of {} pinned ({})", format_bytes(ceiling.used), format_bytes(ceiling.limit), share);
  }
  constexpr auto kUnits = names("QP", "verbs object", "context", "byte", "mapping");
  static_assert(kUnits.size() == kEnumNames<CeilingKind>.size());
  return fmt::format("{} of {} ({})", format_count(ceiling.used),
                     count_of(ceiling.limit, kUnits[static_cast<std::size_t>(ceiling.kind)]), share);
}

}  // namespace rdmatop::analysis
