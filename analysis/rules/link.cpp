#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "analysis/rules/cable.hpp"
#include "analysis/rules/rules.hpp"
#include "analysis/signals.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

/// A flapping link that has been down for less than this is still flapping.
constexpr Duration kMaxFlapDownTime = 3s;

/// The same port of the same function on the other cards of this model, if every one of them is up.
std::size_t counterparts_all_up(const PortScope& at) {
  const auto function = [](const Device& d) { return d.pci && !d.pci->address.empty() ? d.pci->address.back() : '0'; };
  std::size_t up = 0;
  for (const Device& other : at.assessment.snapshot->devices) {
    if (&other == &at.device || !same_model(other, at.device) || function(other) != function(at.device)) continue;
    const Port* counterpart = other.find_port(at.port.number);
    if (counterpart == nullptr || !counterpart->has_own_link()) continue;
    if (!counterpart->active()) return 0;
    ++up;
  }
  return up;
}

bool is_flapping(const PortScope& at) {
  const LinkHistory& link = at.activity.link;
  return link.recent_downs >= 2 || link.came_back;
}

struct Degradation {
  Severity severity = Severity::Warning;
  std::string what;
  std::string evidence;
  CauseList causes = "slow_link";
};

/// Separate InfiniBand fabrics often all keep the default prefix, so only another one shows that two ports share one.
bool known_to_share_subnet(const Port& a, const Port& b) {
  constexpr std::size_t kPrefixBytes = 8;
  const auto has_gid = [](const Port& port) { return port.gids && !port.gids->empty(); };
  if (a.link_layer != LinkLayer::InfiniBand || !has_gid(a) || !has_gid(b)) return false;
  const auto prefix = [](const Gid& gid) { return std::span(gid.bytes).first(kPrefixBytes); };
  static constexpr Gid kDefault{{0xfe, 0x80}};
  return std::ranges::equal(prefix(a.gids->front().gid), prefix(b.gids->front().gid)) &&
         !std::ranges::equal(prefix(a.gids->front().gid), prefix(kDefault));
}

std::optional<Degradation> slow_port(const PortScope& at) {
  const std::uint64_t rate = at.port.rate_bits_per_second.value_or(0);
  if (rate == 0 || at.driver().software) return std::nullopt;
  const auto text = [](std::uint64_t bits) { return format_bit_rate(static_cast<double>(bits)); };
  const auto evidence = [&] { return fmt::format("rate {} {}", text(rate), printable(at.port.width_and_speed)); };
  if (const auto best = at.activity.link.best_rate_bits_per_second; best > rate) {
    return Degradation{.what = fmt::format("runs at {}, down from {}", text(rate), text(*best)),
                       .evidence = evidence()};
  }
  if (at.port.link_layer == LinkLayer::InfiniBand && at.port.width_and_speed.starts_with("1X"))
    return Degradation{.what = "runs on a single lane", .evidence = evidence()};
  if (at.port.role != PortRole::Data) return std::nullopt;
  std::vector<std::uint64_t> rates{rate};
  for (const PortRef& other_port : at.same_model_ports())
    rates.push_back(other_port.activity->port->rate_bits_per_second.value_or(rate));
  const std::uint64_t usual = usual_value(rates);
  if (usual <= rate) return std::nullopt;
  Degradation slower{
      .what = fmt::format("runs at {}, but other ports of this model run at {}", text(rate), text(usual)),
      .evidence = evidence()};
  const auto faster_on_its_subnet = [&](const PortRef& other) {
    return other.activity->port->rate_bits_per_second == usual && known_to_share_subnet(at.port, *other.activity->port);
  };
  if (std::ranges::none_of(at.same_model_ports(), faster_on_its_subnet)) {
    slower.severity = Severity::Info;
    slower.causes = "slower_fabric slow_link";
  }
  return slower;
}

/// If no plane is active the port is down, or its planes are not managed one by one.
std::optional<Degradation> lost_plane(const PortScope& at) {
  const std::vector<Port>& planes = at.device.planes;
  std::vector<std::string> down;
  for (const Port& plane : planes) {
    if (plane.state == PortState::Down) down.push_back(std::to_string(plane.number));
  }
  if (down.empty() || std::ranges::none_of(planes, &Port::active)) return std::nullopt;
  return Degradation{.what = fmt::format("has lost {} of its {} planes", down.size(), planes.size()),
                     .evidence = "down: plane " + join(down, ", ")};
}

std::optional<Degradation> broken_bond(const PortScope& at) {
  if (!at.port.netdev) return std::nullopt;
  std::vector<std::string> down;
  for (const BondMember& member : at.port.netdev->bond_members) {
    if (!member.up.value_or(true)) down.push_back(printable(member.name));
  }
  if (down.empty()) return std::nullopt;
  return Degradation{.what = fmt::format("has lost {} of the {} members of its bond", down.size(),
                                         at.port.netdev->bond_members.size()),
                     .evidence = "down: " + join(down, ", "),
                     .causes = "bond_member_down"};
}

RuleResult link_down(const PortScope& at) {
  if (at.port.state == PortState::Unknown) return Unchecked{"the port's state cannot be read"};
  if (at.port.active() && is_guessed_uplink(at.device, at.port))
    return Unchecked{"the uplink cannot be told from the representors"};
  const LinkHistory& link = at.activity.link;
  if (at.port.active() || (link.ups > 0 && is_flapping(at) && link.down_for.value_or(0s) < kMaxFlapDownTime)) return {};

  Finding finding{
      .evidence = {fmt::format("state {}, physical state {}", name_of(at.port.state), name_of(at.port.physical_state))},
      .causes = causes_at(at, "link_fault")};
  const bool unused = at.port.role == PortRole::Unused;
  if (unused && (at.device.assignable || (was_set_down(at.port) && !link.down_for))) {
    finding.summary = at.name() + (at.device.assignable ? " is down, but it is a VF or SF that no process uses"
                                                        : " was set down before the watch, and no process uses it");
    finding.causes = at.device.assignable ? causes_at(at, "unused_port") : causes_at(at, "unused_port interface_down");
    return finding;
  }
  if (const auto sign = link.down_for ? fmt::format("it went down {} ago", format_duration(*link.down_for))
                                      : sign_of_use(at.device, at.port)) {
    finding.severity = Severity::Critical;
    finding.summary = fmt::format("{} has lost its link", at.name());
    finding.evidence.push_back(*sign);
  } else if (const std::size_t up = counterparts_all_up(at); static_cast<double>(up) >= at.thresholds.cabled_siblings) {
    finding.severity = Severity::Warning;
    finding.summary = fmt::format("{} has never come up, but the same port is up on {} of this model", at.name(),
                                  count_of(up, "other card"));
  } else {
    finding.summary = fmt::format("{} is down and was never used: it is probably not cabled", at.name());
    finding.causes = causes_at(at, "unused_port");
  }
  if (at.port.state != PortState::Down && at.port.link_layer == LinkLayer::InfiniBand) {
    finding.summary = fmt::format("{} has a link, but no subnet manager has made it active", at.name());
    finding.fabric_fault = true;
    finding.causes = causes_at(at, "no_subnet_manager");
  } else if (was_set_down(at.port)) {
    finding.evidence.push_back(fmt::format("its interface {} has been set down", printable(at.port.netdev->name)));
    finding.causes = causes_at(at, "interface_down");
  }
  append(finding.evidence, outage_evidence(at));
  append(finding.evidence, kernel_evidence(at.host, at.device.name));
  return finding;
}

RuleResult link_flap(const PortScope& at) {
  if (!is_flapping(at)) return {};
  const std::uint64_t downs = std::max(at.activity.link.downs, at.activity.link.recent_downs);
  Finding finding{.severity = downs >= 2 ? Severity::Critical : Severity::Warning,
                  .summary = fmt::format("{} is flapping: its link went down {}, and is {} now", at.name(),
                                         times(downs), at.port.active() ? "up" : "down"),
                  .evidence = at.changes({Signal::LinkDowns, Signal::LinkRecoveries})};
  if (at.port.netdev && at.port.netdev->carrier_down_count) {
    finding.evidence.push_back(fmt::format("carrier_down_count of {} is {}", printable(at.port.netdev->name),
                                           format_count(*at.port.netdev->carrier_down_count)));
  }
  if (finding.evidence.empty()) finding.evidence.emplace_back("the port's state changed between samples");
  append(finding.evidence, outage_evidence(at));
  // A switch that was rebooted, or a port that somebody toggled, says nothing against the cable.
  if (std::ranges::any_of(at.port.cables(), [](const Cable& c) { return c.last_down && c.last_down->commanded; }))
    finding.causes = causes_at(at, "link_fault", {}, Confidence::Medium);
  append(finding.evidence, kernel_evidence(at.host, at.device.name));
  return finding;
}

RuleResult slow_symbol_errors(const PortScope& at) {
  const SteadyErrors& steady = at.activity.link.steady;
  if (steady.times == 0 || static_cast<double>(steady.times) < at.thresholds.steady_error_times) return {};
  const bool is_sure = static_cast<double>(steady.errors) >= at.thresholds.symbol_errors_an_hour;
  Finding finding{
      .severity = Severity::Warning,
      .summary = fmt::format("{} keeps getting symbol errors: {} in {}", at.name(), format_count(steady.errors),
                             format_duration(steady.span)),
      .evidence = {fmt::format("they came at {}, while the link stayed up", count_of(steady.times, "separate time"))},
      .causes = causes_at(at, "link_fault", {}, is_sure ? Confidence::High : Confidence::Medium)};
  append(finding.evidence, cable_evidence(at));
  return finding;
}

RuleResult link_errors(const PortScope& at) {
  using enum Signal;
  const auto signals = {SymbolErrors, RxErrors, FecUncorrected, BadIcrc, LinkRecoveries, IntegrityErrors};
  if (auto why = lacking(at, signals, "physical errors")) return at.port.active() ? RuleResult(*why) : RuleResult();
  const auto [local, damaged, serious] = count_link_errors([&](Signal signal) { return at.count(signal); });
  if (serious == 0 && (damaged == 0 || static_cast<double>(damaged) < at.thresholds.link_error_events))
    return slow_symbol_errors(at);

  const std::string_view what = serious > 0 ? "has link retraining or integrity errors"
                                : local > 0 ? "has physical errors on its own link"
                                            : "receives packets with a bad ICRC, damaged somewhere on their path";
  Finding finding{
      .severity = Severity::Warning,
      .summary = fmt::format("{} {}: {}", at.name(), what, count_of(serious > 0 ? serious : damaged, "event")),
      .evidence = at.changes(signals),
      .fabric_fault = serious == 0 && local == 0};
  finding.causes =
      finding.fabric_fault ? causes_at(at, "fabric_loss", {}, Confidence::Medium) : causes_at(at, "link_fault");
  append(finding.evidence, at.changes({FecCorrected}));
  if (!finding.fabric_fault) append(finding.evidence, cable_evidence(at));
  return finding;
}

RuleResult link_degraded(const PortScope& at) {
  RuleResult result;
  for (const auto& degradation : {slow_port(at), lost_plane(at), broken_bond(at)}) {
    if (!degradation) continue;
    result.findings.push_back({.severity = degradation->severity,
                               .summary = at.name() + " " + degradation->what,
                               .evidence = {degradation->evidence},
                               .causes = causes_at(at, degradation->causes)});
    append(result.findings.back().evidence, outage_evidence(at));
  }
  if (result.findings.empty() && !at.port.rate_bits_per_second) return Unchecked{"the port's rate cannot be read"};
  return result;
}

RuleResult counter_saturated(const PortScope& at) {
  std::vector<std::string> stuck, evidence;
  for (const CounterTrend& each : at.activity.counters) {
    // At 400 Gb/s, less than a second of waiting fills port_xmit_wait.
    if (!each.trend.saturated || each.match.spec->signal == Signal::TxWait) continue;
    stuck.push_back(each.counter->name);
    evidence.push_back(fmt::format("{} is {}, the maximum for {} bits; when it reached that is not known",
                                   each.counter->name, format_count(*each.counter->value), each.match.spec->bits));
  }
  if (stuck.empty()) return {};
  return Finding{.severity = Severity::Info,
                 .summary = fmt::format("{} has stopped counting {}", at.name(), join(stuck, ", ")),
                 .evidence = std::move(evidence)};
}

}  // namespace

std::vector<Rule> link_rules() {
  return {{FindingId::LinkDown, link_down},
          {FindingId::LinkFlap, link_flap},
          {FindingId::LinkErrors, link_errors},
          {FindingId::LinkDegraded, link_degraded, Ports::Active},
          {FindingId::CounterSaturated, counter_saturated}};
}

}  // namespace rdmatop::analysis
