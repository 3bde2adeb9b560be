// What a cable's own readings show: light, heat, bit errors, and the switch port's errors and MTU.
#include "analysis/rules/cable.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/links/link_facts.hpp"
#include "analysis/links/module_levels.hpp"
#include "analysis/rules/rules.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

std::string cable_name(const PortScope& at, const CableActivity& activity) {
  return LinkView{&at.device, &at.port, &activity}.name();
}

void add_cable_ends(const PortScope& at, const CableActivity& activity, std::vector<std::string>& lines) {
  const Cable& cable = *activity.cable;
  if (cable.far_end) {
    lines.push_back(fmt::format("the cable runs from {} {} to {}", printable(at.host.name), cable_name(at, activity),
                                printable(cable.far_end->label())));
  }
  if (cable.module && !(cable.module->part + cable.module->serial).empty())
    lines.push_back(fmt::format("the module in {} is {}", cable_name(at, activity), describe_module(*cable.module)));
}

/// Applies `judge` to each cable whose link was up when it was read, and names the cable in what that finds.
/// `needs` is the part without which the rule counts as not checked.
RuleResult judge_cables(const PortScope& at, std::optional<CablePart> needs,
                        std::vector<Finding> (*judge)(const PortScope&, const CableActivity&)) {
  RuleResult result;
  if ((needs && at.driver().software) || !has_cable(at.device, at.port)) return result;
  if (needs && at.activity.cables.empty()) return Unchecked{"the cable was not read"};
  for (const CableActivity& activity : at.activity.cables) {
    if (const std::string why = needs ? activity.cable->why_missing(*needs) : ""; !why.empty())
      result.unchecked = printable(why);
    if (needs == CablePart::BitErrors && result.unchecked.empty() && !activity.raw_ber && activity.cable->link_up)
      result.unchecked = "needs a second reading of the cable";
    for (Finding& finding : judge(at, activity)) {
      add_cable_ends(at, activity, finding.evidence);
      result.findings.push_back(std::move(finding));
    }
  }
  return result;
}

std::vector<Finding> weak_lanes(const PortScope& at, const CableActivity& activity) {
  const Cable& cable = *activity.cable;
  std::vector<Finding> findings;
  if (!cable.module || !cable.link_up) return findings;
  for (const bool sent : {true, false}) {
    const Light& light = sent ? cable.module->tx : cable.module->rx;
    const auto weakest = weakest_lane(light, at.thresholds);
    if (!weakest || !weakest->weak) continue;
    const bool can_be_cleaned = !sent && cable.module->kind != ModuleKind::ActiveCable;
    findings.push_back({.severity = Severity::Warning,
                        .summary = fmt::format("{} {} weak light on lane {}: {:.1f} dBm", cable_name(at, activity),
                                               sent ? "sends" : "receives", weakest->lane, weakest->dbm),
                        .evidence = {fmt::format("light {}: {}", sent ? "out" : "in", describe_light(light))},
                        .causes = can_be_cleaned ? causes_at(at, "dirty_fiber", {}, Confidence::Medium)
                                                 : causes_at(at, "bad_module")});
    if (activity.raw_ber) findings.back().evidence.push_back("bit errors: " + describe_bit_errors(activity));
  }
  return findings;
}

std::vector<Finding> hot_module(const PortScope& at, const CableActivity& activity) {
  const auto& module = activity.cable->module;
  const auto heat = module ? heat_of(*module, at.thresholds) : std::nullopt;
  if (!heat) return {};
  const auto& alarm = module->celsius_limits.high_alarm;
  return {{.severity = *heat,
           .summary = fmt::format("{} has a module at {:.0f} C", cable_name(at, activity), *module->celsius),
           .evidence = {fmt::format(
               "it is too hot from {:.0f} C, and {}", hot_from(*module, at.thresholds),
               alarm ? fmt::format("its own alarm is at {:.0f} C", *alarm) : "it states no limit of its own")}}};
}

/// What is wrong with the bit errors, the gravest first.
std::vector<std::string> ber_symptoms(const PortScope& at, const CableActivity& activity) {
  constexpr unsigned kFirstHighBin = 7;
  constexpr std::uint64_t kFewestEffectiveErrors = 100;  // One lost codeword is at least 16.
  const Thresholds& limit = at.thresholds;
  const double raw = activity.raw_ber.value_or(0);
  std::vector<std::string> symptoms;
  // On Ethernet such errors are damaged frames, which link_errors reports. InfiniBand's link layer may send them again.
  if (at.port.link_layer == LinkLayer::InfiniBand && activity.effective_ber >= limit.effective_ber &&
      activity.rise[CableCount::EffectiveErrors] >= kFewestEffectiveErrors)
    symptoms.push_back(fmt::format("has a bit error ratio of {} after FEC", format_ber(*activity.effective_ber)));
  if (raw > 0 && raw >= limit.raw_ber && activity.lowest_raw_ber &&
      raw >= limit.raw_ber_growth * *activity.lowest_raw_ber) {
    symptoms.push_back(fmt::format("has a raw bit error ratio that has grown from {} to {}",
                                   format_ber(*activity.lowest_raw_ber), format_ber(raw)));
  } else if (raw > 0 && raw >= limit.raw_ber_limit) {
    symptoms.push_back(fmt::format("has a raw bit error ratio of {}", format_ber(raw)));
  }
  const auto& bins = activity.rise.histogram;
  const auto worst = std::find_if(bins.rbegin(), bins.rend(), [&](const FecBin& bin) {
    return bin.low >= kFirstHighBin && bin.codewords > 0 &&
           static_cast<double>(bin.codewords) >= limit.fec_tail_codewords;
  });
  if (worst != bins.rend()) {
    symptoms.push_back(fmt::format("needed FEC to correct {} symbols in each of {}", worst->low,
                                   count_of(worst->codewords, "codeword")));
  }
  return symptoms;
}

std::vector<Finding> poor_signal(const PortScope& at, const CableActivity& activity) {
  std::vector<std::string> symptoms = ber_symptoms(at, activity);
  const Severity severity = symptoms.empty() ? Severity::Info : Severity::Warning;
  if (symptoms.empty() && activity.raw_ber > 0.0 && activity.raw_ber >= at.thresholds.raw_ber) {
    symptoms.push_back(
        fmt::format("has a raw bit error ratio of {}: above some published limits, but well within what "
                    "FEC corrects",
                    format_ber(*activity.raw_ber)));
  }
  if (symptoms.empty()) return {};
  Finding finding{.severity = severity,
                  .summary = cable_name(at, activity) + " " + symptoms.front(),
                  .causes = causes_at(at, "link_fault", {}, Confidence::Medium)};
  for (std::size_t i = 1; i < symptoms.size(); ++i) finding.evidence.push_back("it also " + symptoms[i]);
  if (activity.raw_ber) finding.evidence.push_back("bit errors: " + describe_bit_errors(activity));
  if (std::string bins = describe_histogram(activity.rise.histogram); !bins.empty()) finding.evidence.push_back(bins);
  if (const auto& module = activity.cable->module; module && !module->rx.milliwatts.empty())
    finding.evidence.push_back("light in: " + describe_light(module->rx));
  return {finding};
}

std::vector<Finding> errors_at_switch(const PortScope& at, const CableActivity& activity) {
  using enum CableCount;
  const CableCounts& rise = activity.rise;
  const std::uint64_t damaged = std::max(rise[FarSymbolErrors], rise[FarRcvErrors]).value_or(0);
  const bool serious = rise[FarIntegrityErrors] > 0U;
  if (rise[FarDowns] > 0U ||
      (!serious && (damaged == 0 || static_cast<double>(damaged) < at.thresholds.link_error_events)))
    return {};
  // Receive errors alone may be malformed packets.
  const bool is_sure = static_cast<double>(rise[FarSymbolErrors].value_or(0)) >= at.thresholds.symbol_errors_an_hour;
  return {{.severity = Severity::Warning,
           .summary = fmt::format("{} sends data that arrives damaged at its switch port", cable_name(at, activity)),
           .evidence = {fmt::format("at the switch port: {} in {}", describe_far_errors(rise, "+"),
                                    format_duration(activity.span))},
           .causes = causes_at(at, "link_fault", {}, is_sure ? Confidence::High : Confidence::Medium)}};
}

/// Some switches announce their MTU, and others the frame with its headers. Read as an MTU, the number errs on the
/// side of silence.
std::vector<Finding> small_switch_mtu(const PortScope& at, const CableActivity& activity) {
  constexpr std::uint64_t kLeastRoceHeaders = 44;  // IPv4, UDP, BTH and ICRC.
  const Cable& cable = *activity.cable;
  if (!cable.far_end || cable.far_end->remembered || !at.port.netdev || at.port.role != PortRole::Data) return {};
  const auto frame = cable.far_end->max_frame_bytes, own = at.port.netdev->mtu;
  if (!frame || !own || *frame >= *own) return {};
  const std::uint64_t rdma = roce_mtu(*own, at.device.driver).value_or(0);
  const bool fits = rdma + kLeastRoceHeaders <= *frame;
  const std::string& interface = cable.member.empty() ? at.port.netdev->name : cable.member;
  return {{.severity = fits ? Severity::Info : Severity::Warning,
           .summary = fmt::format(
               "{} has MTU {}, but its switch port takes frames of at most {} bytes: {}", cable_name(at, activity),
               *own, *frame, fits ? "RDMA packets fit, and large TCP packets do not" : "large packets are dropped"),
           .evidence = {fmt::format("its RDMA MTU is {}; the switch's limit is from LLDP", rdma)},
           .causes = causes_at(at, "mtu_mismatch", {{"cabled_netdev", interface}}, Confidence::Medium),
           .fabric_fault = true}};
}

}  // namespace

std::vector<std::string> cable_evidence(const PortScope& at) {
  std::vector<std::string> lines;
  for (const CableActivity& activity : at.activity.cables) add_cable_ends(at, activity, lines);
  return lines;
}

std::vector<std::string> outage_evidence(const PortScope& at) {
  std::vector<std::string> lines;
  const bool member_down = at.port.active() && !std::ranges::all_of(at.port.cables(), &Cable::link_up);
  for (const CableActivity& activity : at.activity.cables) {
    const Cable& cable = *activity.cable;
    const bool is_down = !LinkView{&at.device, &at.port, &activity}.up();
    if (member_down && !cable.member.empty() && cable.link_up) continue;
    if (is_down && !cable.down_reason.empty()) lines.push_back("it is down because " + printable(cable.down_reason));
    // A reading from before the change says nothing about it.
    if (is_down == !cable.link_up) {
      if (cable.module && std::ranges::any_of(cable.module->rx.milliwatts, is_dark))
        lines.push_back("light in: " + describe_light(cable.module->rx));
      if (cable.last_down) lines.push_back("when it last went down, " + describe_last_down(*cable.last_down));
    }
    add_cable_ends(at, activity, lines);
  }
  return lines;
}

std::vector<Rule> cable_rules() {
  using Scope = const PortScope&;
  return {
      {FindingId::WeakLight, +[](Scope at) { return judge_cables(at, CablePart::Module, weak_lanes); }, Ports::Active},
      {FindingId::HighBer, +[](Scope at) { return judge_cables(at, CablePart::BitErrors, poor_signal); },
       Ports::Active},
      {FindingId::HighTemperature, +[](Scope at) { return judge_cables(at, {}, hot_module); }},
      {FindingId::LinkErrors, +[](Scope at) { return judge_cables(at, {}, errors_at_switch); }, Ports::Active},
      {FindingId::MtuMismatch, +[](Scope at) { return judge_cables(at, {}, small_switch_mtu); }, Ports::Active}};
}

}  // namespace rdmatop::analysis
