#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/limits.hpp"
#include "analysis/refusals.hpp"
#include "analysis/rules/rules.hpp"
#include "core/peers.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

constexpr std::size_t kOwnersShown = 3, kQpnsShown = 8;
constexpr std::string_view kNoResourceCounts = "QPs and their owners are not visible without RDMA netlink";

std::optional<Severity> severity_at(const Thresholds& thresholds, double share) {
  if (share >= thresholds.ceiling_critical) return Severity::Critical;
  return share >= thresholds.ceiling_warning ? std::optional(Severity::Warning) : std::nullopt;
}

bool sees_owners(const DeviceScope& at) { return at.device.resources[ResourceKind::Qp].used.has_value(); }

std::string describe_owner(const Owner& owner) {
  return fmt::format("{} holds {}{}", owner.label_with_job(), owner.exact ? "" : "about ", count_of(owner.qps, "QP"));
}

const Owner& owner_of(const DeviceScope& at, const Limit& limit) {
  return *std::ranges::find(at.device.owners, limit.pid, &Owner::pid);
}

/// The largest owners that a limit applies to, and how soon they reach it.
std::vector<std::string> owners_under(const DeviceScope& at, const Limit& limit) {
  std::vector<std::string> lines;
  for (const Owner& owner : at.device.owners) {
    const bool idle_module = owner.kind == OwnerKind::Kernel && owner.qps == 0;
    if (lines.size() < kOwnersShown && binds(limit, owner) && !idle_module) lines.push_back(describe_owner(owner));
  }
  if (limit.time_left) lines.push_back(fmt::format("still growing: full in {}", format_duration(*limit.time_left)));
  return lines;
}

template <class Test>
bool any_process(const DeviceScope& at, Test test) {
  return std::ranges::any_of(at.device.owners, [&](const Owner& owner) { return owner.pid() && test(owner.process); });
}

/// What the driver or the firmware says of attempts that failed in the window.
std::vector<std::string> refusals(const DeviceScope& at) {
  std::vector<std::string> lines;
  const FirmwareHealth& firmware = at.device.firmware;
  if (firmware.full || (at.usage.create_qp_failures > 0 && firmware.last_refusal_was_for_room())) {
    std::string line = at.usage.create_qp_failures > 0
                           ? "the firmware refused CREATE_QP " + times(at.usage.create_qp_failures)
                           : "the firmware refused a QP earlier, and a trial creation too";
    if (const auto status = firmware.last_create_qp_status)
      line += fmt::format(": {} ({:#x})", status == FirmwareHealth::kNoResources ? "no resources" : "limits exceeded",
                          *status);
    if (firmware.last_create_qp_syndrome) line += fmt::format(", syndrome {:#x}", *firmware.last_create_qp_syndrome);
    lines.push_back(std::move(line));
  }
  if (at.usage.page_allocation_failures > 0) {
    lines.push_back(fmt::format("the firmware was refused host memory for its contexts (ICM) {}{}",
                                times(at.usage.page_allocation_failures),
                                firmware.pages ? fmt::format("; it has {} pages", format_count(*firmware.pages)) : ""));
  }
  const auto add_counters = [&](const std::vector<CounterTrend>& counters) {
    for (const CounterTrend& each : counters) {
      if (each.trend.recent.value_or(0) == 0 || each.match.spec->signal != Signal::QpCreateErrors) continue;
      lines.push_back(fmt::format("{} +{}; that counter includes invalid requests", each.counter->name,
                                  format_count(*each.trend.recent)));
    }
  };
  add_counters(at.usage.counters);
  for (const PortActivity& port : at.usage.ports) add_counters(port.counters);
  return lines;
}

/// The limit that a growing owner reaches first.
const Limit* first_reached(const DeviceScope& at, const Owner& owner) {
  const Limit* first = nullptr;
  for (const Limit& limit : at.usage.limits) {
    if (!limit.time_left || !binds(limit, owner)) continue;
    if (first == nullptr || limit.time_left < first->time_left) first = &limit;
  }
  return first;
}

/// A job that connects thousands of QPs grows as a leak does. Only time, or a limit that is near, tells them apart.
Finding growing(const DeviceScope& at, const Owner& owner, double rate, Duration lasted, std::string_view who) {
  constexpr double kNearShare = 0.5;
  Finding finding{.severity = Severity::Warning,
                  .pid = owner.pid(),
                  .summary = fmt::format(
                      "{} gains {} on {} and has not levelled off", who,
                      rate < 1 ? fmt::format("{:.3g} QPs a minute", rate * 60) : format_si(rate) + " QPs a second",
                      printable(at.device.name)),
                  .evidence = {describe_owner(owner)},
                  .causes = causes_at(at, "qp_leak", {}, Confidence::Medium)};
  const Limit* first = first_reached(at, owner);
  if (first != nullptr) {
    const double seconds = to_seconds(*first->time_left);
    if (seconds > at.thresholds.growth_warning_seconds) finding.severity = Severity::Info;
    if (seconds < at.thresholds.growth_critical_seconds) finding.severity = Severity::Critical;
    finding.summary += fmt::format(": it reaches {} in {}", limit_name(*first), format_duration(*first->time_left));
    finding.evidence.push_back(fmt::format("{}: {}", limit_name(*first), limit_use(*first)));
  }
  if (to_seconds(lasted) < at.thresholds.leak_seconds && (first == nullptr || first->share() < kNearShare)) {
    finding.severity = Severity::Info;
    finding.evidence.push_back(
        fmt::format("seen for {}; a job that is connecting does the same", format_duration(lasted)));
  }
  return finding;
}

/// Memory is pinned a region at a time, so a process can be stopped well short of its limit.
bool next_region_would_not_fit(const Limit& limit, const Owner& owner) {
  if (owner.mrs.value_or(0) < 2 || !owner.mr_bytes || *owner.mr_bytes > limit.used) return false;
  return limit.used + limit.used / *owner.mrs > limit.max;
}

/// Names the largest owner, unless there are more DEVX QPs whose owner is unknown.
void add_devx_owners(const Device& device, Finding& finding) {
  std::uint64_t unknown = device.firmware.devx_qps.value_or(0), most = 0;
  for (const Owner& owner : device.owners) {
    unknown -= std::min(unknown, owner.devx_qps);
    if (owner.devx_qps > 0)
      finding.evidence.push_back(
          fmt::format("{} holds {}", owner.label_with_job(), count_of(owner.devx_qps, "DEVX QP")));
    if (&owner != device.owners.data() && owner.qps + owner.devx_qps <= most) continue;
    most = owner.qps + owner.devx_qps;
    finding.pid = owner.pid();
  }
  if (unknown > 0)
    finding.evidence.push_back(
        fmt::format("about {} of them are DEVX QPs, whose owner is unknown", format_count(unknown)));
  if (unknown > most) finding.pid.reset();
}

RuleResult qp_exhaustion(const DeviceScope& at) {
  const std::vector<std::string> refused = refusals(at);
  const auto found = std::ranges::find(at.usage.limits, LimitKind::Device, &Limit::kind);
  const bool known = found != at.usage.limits.end();
  if (!known && refused.empty()) {
    return Unchecked{std::string(sees_owners(at) ? "the device's limit is unknown (see --max-qp)" : kNoResourceCounts)};
  }
  const Limit limit = known ? *found : Limit{};
  const std::optional<std::uint64_t> proven = at.driver().proven_qps;
  const bool near_proven = proven && !at.options.max_qp && limit.max > *proven &&
                           severity_at(at.thresholds, static_cast<double>(limit.used) / static_cast<double>(*proven));
  const auto severity = known ? severity_at(at.thresholds, limit.share()) : std::nullopt;
  if (!severity && !near_proven && refused.empty()) return {};

  Finding finding{.severity = refused.empty() ? severity.value_or(Severity::Warning) : Severity::Critical,
                  .summary = fmt::format("{} {}{}", printable(at.device.name),
                                         refused.empty() ? "is running out of QPs" : "refuses to create QPs",
                                         known ? ": " + limit_use(limit) : ""),
                  .evidence = refused};
  append(finding.evidence, owners_under(at, limit));
  const FirmwareHealth& firmware = at.device.firmware;
  if (firmware.refused_at_qps)
    finding.causes = causes_at(at, "qp_limit", {{"refused_at", std::to_string(*firmware.refused_at_qps)}});
  add_devx_owners(at.device, finding);
  if (const auto advertised = at.device.resources[ResourceKind::Qp].limit;
      advertised && firmware.refused_at_qps == limit.max)
    finding.evidence.push_back(
        fmt::format("the limit is the count at which a QP was refused; max_qp says {}", format_count(*advertised)));
  if (near_proven)
    finding.evidence.push_back("firmware that advertises this many has been seen to stop near " +
                               format_count(*proven));
  return finding;
}

RuleResult qp_growth(const DeviceScope& at) {
  if (!sees_owners(at)) return Unchecked{std::string(kNoResourceCounts)};
  if (!at.usage.qps_per_second) return Unchecked{"needs a second sample"};
  RuleResult result;
  for (const auto& [owner, rate, peak, lasted] : at.usage.owners) {
    // An estimate also rises with address handles and the like, which the device's total does not.
    if (rate > 0 && (owner->exact || at.usage.qps_per_second > 0)) {
      result.findings.push_back(growing(at, *owner, *rate, lasted, owner->label_with_job()));
    }
  }
  if (result.findings.empty() && at.usage.qps_per_second > 0) {
    // No single owner accounts for it, so the number of processes may be growing.
    result.findings.push_back(growing(at, Owner{.kind = OwnerKind::Unknown}, *at.usage.qps_per_second,
                                      at.usage.growing_for, "the total count"));
    result.findings.back().evidence.front() =
        fmt::format("none of its {} grows steadily by itself", count_of(at.device.owners.size(), "owner"));
  }
  return result;
}

void add_failed_peers(const Device& device, Finding& finding) {
  std::size_t shown = 0;
  for (const Peer& peer : peers_of(device)) {
    if (peer.failed_qps == 0 || peer.pid != finding.pid || ++shown > kOwnersShown) continue;
    finding.evidence.push_back(
        fmt::format("{} of its {} to {}", format_count(peer.failed_qps), count_of(peer.qps, "QP"), peer.path->peer()));
  }
  if (shown > kOwnersShown) finding.evidence.push_back("and some to " + count_of(shown - kOwnersShown, "other peer"));
}

RuleResult listed_failed_qps(const DeviceScope& at) {
  const QpTable* table = at.device.qp_table.get();
  if (table == nullptr)
    return Unchecked{std::string(sees_owners(at) ? "QPs were not listed (see --qp-budget)" : kNoResourceCounts)};
  RuleResult result;
  if (!table->complete) {
    result.unchecked = fmt::format("only {} of the QPs were listed (see --qp-budget)", format_percent(table->coverage));
  }
  if (std::ranges::none_of(table->counts, is_failed, &QpCount::state)) return result;

  // Kernel clients put QPs in the error state on purpose, to drain them.
  std::map<std::optional<int>, std::vector<std::uint32_t>> by_owner;
  for (const Qp& qp : table->qps) {
    if (qp.failed() && (qp.kernel_module.empty() || qp.type == QpType::XrcTgt)) by_owner[qp.pid].push_back(qp.qpn);
  }
  for (const auto& [pid, qpns] : by_owner) {
    const auto owner = std::ranges::find(at.device.owners, pid, &Owner::pid);
    const bool departed = pid && owner == at.device.owners.end();
    if (departed || static_cast<double>(qpns.size()) < at.thresholds.error_qps) continue;
    std::vector<std::string> shown;
    for (std::size_t i = 0; i < std::min(qpns.size(), kQpnsShown); ++i) shown.push_back(std::to_string(qpns[i]));
    result.findings.push_back(
        {.severity = Severity::Warning,
         .pid = pid,
         .summary =
             fmt::format("{} has {} in the error state on {}", pid ? owner->label_with_job() : "an unknown owner",
                         count_of(qpns.size(), "QP"), printable(at.device.name)),
         .evidence = {fmt::format("QPN {}{}", join(shown, ", "), qpns.size() > shown.size() ? " and more" : "")}});
    add_failed_peers(at.device, result.findings.back());
  }
  return result;
}

RuleResult qp_error_state(const DeviceScope& at) {
  RuleResult result = listed_failed_qps(at);
  // A refused request ends its QP, which may be destroyed before any list shows it.
  for (const PortActivity& activity : at.usage.ports) {
    const PortScope on_port{at, activity, *activity.port};
    const std::uint64_t refused = on_port.count(Signal::RemoteErrors);
    // When a job is killed, its ranks lose their MRs a moment apart.
    if (refused <= activity.failures_in_teardown || !result.findings.empty()) continue;
    result.findings.push_back(
        {.severity = Severity::Warning,
         .summary = fmt::format("a peer refused a request from {} {}, and each refusal fails a QP", on_port.name(),
                                times(refused)),
         .evidence = on_port.changes({Signal::RemoteErrors, Signal::CompletionErrors})});
  }
  return result;
}

RuleResult cgroup_limit(const DeviceScope& at) {
  if (!sees_owners(at)) return Unchecked{std::string(kNoResourceCounts)};
  RuleResult result;
  if (at.assessment.snapshot->has_blindspot(BlindspotKind::NoCgroups))
    result.unchecked = "the rdma cgroups are not visible";
  for (const Limit& limit : at.usage.limits) {
    const bool handles = limit.kind == LimitKind::CgroupHandles;
    const auto severity = severity_at(at.thresholds, limit.share());
    if (!severity || (!handles && limit.kind != LimitKind::CgroupObjects)) continue;
    // A job opens its contexts once, so being at that limit need not stop it.
    result.findings.push_back(
        {.severity = handles ? Severity::Warning : *severity,
         .pid = limit.pid,
         .summary = fmt::format("{} is {} {} on {}: {}", owner_of(at, limit).label_with_job(),
                                limit.used >= limit.max ? "at" : "near", limit_name(limit), printable(at.device.name),
                                limit_use(limit)),
         .evidence = owners_under(at, limit),
         .causes = causes_at(at, "cgroup_limit", cgroup_values(at.device.name, limit.cgroup, handles))});
    result.findings.back().evidence.emplace_back(handles ? "at the limit, opening the device fails with EAGAIN"
                                                         : "at the limit, creating a QP, CQ or MR fails with EAGAIN");
  }
  return result;
}

RuleResult memlock_limit(const DeviceScope& at) {
  if (!sees_owners(at)) return Unchecked{std::string(kNoResourceCounts)};
  RuleResult result;
  if (any_process(at, [](const Process& p) { return !p.memlock_limit_bytes || !p.pinned_bytes; })) {
    result.unchecked = "an owner's limits cannot be read";
  }
  for (const Limit& limit : at.usage.limits) {
    if (limit.kind != LimitKind::Memlock) continue;
    const Owner& owner = owner_of(at, limit);
    const bool tiny = static_cast<double>(limit.max) < at.thresholds.memlock_least_bytes;
    const bool full = next_region_would_not_fit(limit, owner);
    const auto severity = severity_at(at.thresholds, limit.share());
    if (!severity && !tiny && !full) continue;
    Finding finding{.severity = severity.value_or(Severity::Warning),
                    .pid = limit.pid,
                    .summary = fmt::format("{} {}: {}", owner.label_with_job(),
                                           severity || full ? "is running out of locked memory"
                                                            : "has a memlock limit that is too low for RDMA",
                                           limit_use(limit)),
                    .evidence = {fmt::format("VmPin is {} bytes; the soft limit is {}", format_count(limit.used),
                                             format_count(limit.max))},
                    .causes = causes_at(at, "memlock_limit", {{"pid", std::to_string(*limit.pid)}})};
    if (full) {
      finding.evidence.push_back(
          fmt::format("it has {}, and one more of their average size would not fit", count_of(*owner.mrs, "MR")));
    }
    finding.evidence.emplace_back(
        "at the limit, registering memory fails with ENOMEM, as does creating a QP on hardware");
    result.findings.push_back(std::move(finding));
  }
  return result;
}

RuleResult map_count_limit(const DeviceScope& at) {
  if (!sees_owners(at)) return Unchecked{std::string(kNoResourceCounts)};
  RuleResult result;
  if (any_process(at, [&](const Process& p) { return !p.mappings || !at.host.max_map_count; })) {
    result.unchecked = "an owner's mappings were not counted";
  }
  for (const Limit& limit : at.usage.limits) {
    const auto severity = severity_at(at.thresholds, limit.share());
    if (limit.kind != LimitKind::MapCount || !severity) continue;
    result.findings.push_back(
        {.severity = *severity,
         .pid = limit.pid,
         .summary = fmt::format("{} is running out of memory mappings (vm.max_map_count): {}",
                                owner_of(at, limit).label_with_job(), limit_use(limit)),
         .evidence = owners_under(at, limit),
         .causes = causes_at(at, "map_count_limit", {{"more_mappings", std::to_string(limit.max * 4)}})});
    result.findings.back().evidence.emplace_back(
        at.driver().software ? "each QP takes two mappings here; at the limit, creating one fails with ENOMEM"
                             : "at the limit, mapping memory fails with ENOMEM");
  }
  return result;
}

}  // namespace

std::vector<Rule> capacity_rules() {
  return {{FindingId::QpExhaustion, qp_exhaustion},  {FindingId::QpGrowth, qp_growth},
          {FindingId::QpErrorState, qp_error_state}, {FindingId::CgroupLimit, cgroup_limit},
          {FindingId::MemlockLimit, memlock_limit},  {FindingId::MapCountLimit, map_count_limit}};
}

}  // namespace rdmatop::analysis
