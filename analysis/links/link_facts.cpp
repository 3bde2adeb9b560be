#include "analysis/links/link_facts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/links/module_levels.hpp"
#include "analysis/links/pcie_path.hpp"
#include "catalog/port_roles.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

constexpr std::string_view kUnknownLabel = "Unknown";

Tone tone_of_heat(const Module& module, const Thresholds& thresholds) {
  const auto heat = heat_of(module, thresholds);
  return !heat ? Tone::Plain : *heat == Severity::Critical ? Tone::Critical : Tone::Warning;
}

Tone tone_of_light(const Cable& cable, const Light& light, const Thresholds& thresholds) {
  const auto weakest = weakest_lane(light, thresholds);
  return cable.link_up && weakest && weakest->weak ? Tone::Warning : Tone::Plain;
}

Tone tone_of_ber(const CableActivity& activity, const Thresholds& thresholds) {
  return activity.raw_ber >= thresholds.raw_ber_limit ? Tone::Warning : Tone::Plain;
}

bool has_counts(const Cable& cable) {
  return std::ranges::any_of(cable.counts.by_kind, [](const auto& count) { return count.has_value(); });
}

/// Collects the facts of one cable.
class CableFacts {
 public:
  CableFacts(const CableActivity& activity, const Thresholds& thresholds)
      : activity_(activity), cable_(*activity.cable), thresholds_(thresholds) {
    add_far_end();
    add_module();
    add_bit_errors();
    add_switch_counters();
    add_downs();
    for (const auto& [why, parts] : missing_) add(kUnknownLabel, join(parts, ", ") + ": " + why, Tone::Dim);
  }

  std::vector<LinkFact> facts;

 private:
  struct Missing {
    std::string why;
    std::vector<std::string> parts;
  };

  void add(std::string_view label, std::string text, Tone tone = Tone::Plain) {
    facts.push_back({label, std::move(text), tone});
  }
  /// True if the part is missing. Those that are missing for the same reason share a line at the end.
  bool add_missing(std::string_view label, CablePart part) {
    const std::string why = printable(cable_.why_missing(part));
    if (why.empty()) return false;
    auto same = std::ranges::find(missing_, why, &Missing::why);
    if (same == missing_.end()) same = missing_.insert(same, {why});
    same->parts.emplace_back(label);
    return true;
  }

  void add_far_end() {
    constexpr auto kSources = names("", "by LLDP", "by a query", "from --topology");
    if (add_missing("far end", CablePart::FarEnd) || !cable_.far_end) return;
    const FarEnd& end = *cable_.far_end;
    std::vector<std::string> more{std::string(kSources.at(static_cast<std::size_t>(end.source)))};
    if (end.remembered) more.front() += ", when it was last heard";
    if (!end.name.empty() && !end.id.empty()) more.push_back(end.id);
    if (end.lid > 0U) more.push_back(fmt::format("LID {}", *end.lid));
    if (end.max_frame_bytes) more.push_back(fmt::format("frames up to {} bytes", *end.max_frame_bytes));
    add("Far end", printable(fmt::format("{} ({})", end.label(), join(more, "; "))));
  }

  void add_module() {
    constexpr auto kKinds = names("module", "copper cable", "active cable", "transceiver");
    if (add_missing("module", CablePart::Module) || !cable_.module) return;
    const Module& module = *cable_.module;
    const std::string kind =
        fmt::format("{} {}", printable(module.form), kKinds.at(static_cast<std::size_t>(module.kind)));
    add("Module", fmt::format("{} ({})", describe_module(module), trim(kind)));
    if (module.celsius) {
      add("Temperature", fmt::format("{:.1f} C; too hot from {:.0f}", *module.celsius, hot_from(module, thresholds_)),
          tone_of_heat(module, thresholds_));
    }
    for (const auto& [label, light] : {std::pair{"Light in", &module.rx}, std::pair{"Light out", &module.tx}}) {
      if (!light->milliwatts.empty()) add(label, describe_light(*light), tone_of_light(cable_, *light, thresholds_));
    }
  }

  void add_bit_errors() {
    if (!cable_.link_up) return;
    if (!add_missing("bit errors", CablePart::BitErrors)) {
      add("Bit errors", activity_.raw_ber ? describe_bit_errors(activity_) : "unknown until the next reading",
          activity_.raw_ber ? tone_of_ber(activity_, thresholds_) : Tone::Dim);
    }
    std::vector<std::uint64_t> lanes = activity_.rise.lane_errors;
    while (lanes.size() > 4 && lanes.back() == 0) lanes.pop_back();
    if (std::ranges::any_of(lanes, [](std::uint64_t errors) { return errors > 0; })) {
      std::vector<std::string> each(lanes.size());
      std::ranges::transform(lanes, each.begin(), [](std::uint64_t n) { return format_si(static_cast<double>(n)); });
      add("By lane", join(each, " ") + " errors before FEC");
    }
    if (add_missing("FEC bins", CablePart::Histogram) || activity_.rise.histogram.empty()) return;
    const std::string bins = describe_histogram(activity_.rise.histogram);
    add("FEC bins", bins.empty() ? "nothing was corrected" : bins);
  }

  void add_switch_counters() {
    if (!cable_.link_up) return;
    const bool counted = cable_.counts[CableCount::FarDowns] || cable_.counts[CableCount::FarXmitDiscards];
    if (!add_missing("the switch port's counters", CablePart::FarCounters) && counted) {
      const std::string risen = describe_far_errors(activity_.rise, "+"),
                        total = describe_far_errors(cable_.counts, "");
      std::string text = total.empty() ? "no errors" : "since its last clearing: " + total;
      if (!risen.empty()) text = fmt::format("{} in {}; {}", risen, format_duration(activity_.span), text);
      if (!cable_.counts[CableCount::FarSymbolErrors]) text += "; symbol_error is stuck at its maximum";
      add("Switch port", text, risen.empty() ? Tone::Plain : Tone::Warning);
    }
    std::vector<std::string> waits;
    for (const auto& [kind, where] :
         {std::pair{CableCount::XmitWait, "here"}, std::pair{CableCount::FarXmitWait, "at the switch port"}}) {
      if (const auto ticks = activity_.rise[kind])
        waits.push_back(
            fmt::format("{}/s {}", format_si(static_cast<double>(*ticks) / to_seconds(activity_.span)), where));
    }
    if (!waits.empty()) add("Waiting", "port_xmit_wait " + join(waits, ", "));
  }

  void add_downs() {
    if (!cable_.down_reason.empty()) add("Down because", printable(cable_.down_reason), Tone::Critical);
    if (add_missing("why it last went down", CablePart::LastDown)) return;
    add("Last down", cable_.last_down ? describe_last_down(*cable_.last_down) : "never, as far as the firmware knows");
  }

  const CableActivity& activity_;
  const Cable& cable_;
  const Thresholds& thresholds_;
  std::vector<Missing> missing_;
};

void add_pcie_facts(const PciFunction& pci, std::vector<LinkFact>& facts) {
  const std::vector<PcieLink> links = pcie_links(pci);
  for (const PcieLink& link : links) {
    std::string text = fmt::format("{} {}", link.now.text(), link.place());
    if (link.degraded())
      text += fmt::format("; {} {}", link.upper.empty() ? "it supports" : "both support", link.possible.text());
    facts.push_back(
        {link.lower == pci.address ? "PCIe" : "PCIe above", text, link.degraded() ? Tone::Warning : Tone::Plain});
  }
  if (links.empty()) facts.push_back({kUnknownLabel, "PCIe: sysfs gives no speed, as for a VF", Tone::Dim});
  if (const auto aer = aer_of_path(pci)) {
    facts.push_back({"PCIe errors",
                     fmt::format("since boot: {} corrected, {} non-fatal, {} fatal", format_count(aer->corrected),
                                 format_count(aer->nonfatal), format_count(aer->fatal)),
                     aer->fatal > 0 ? Tone::Warning : Tone::Plain});
  } else if (!links.empty()) {
    facts.push_back({kUnknownLabel, "PCIe errors: sysfs has no AER counts", Tone::Dim});
  }
}

}  // namespace

std::string LinkView::name() const {
  const bool member = cable() != nullptr && !cable()->member.empty();
  return printable(port_name(device->name, port->number) + (member ? " (" + cable()->member + ")" : ""));
}

bool LinkView::up() const {
  return port->active() && (cable() == nullptr || cable()->member.empty() || cable()->link_up);
}

std::vector<LinkView> link_views(const Assessment& assessment) {
  std::vector<LinkView> views;
  for (const DeviceActivity& device : assessment.devices) {
    for (const PortActivity& port : device.ports) {
      if (!port.port->has_own_link()) continue;
      if (port.cables.empty()) views.push_back({device.device, port.port});
      for (const CableActivity& cable : port.cables) views.push_back({device.device, port.port, &cable});
    }
  }
  return views;
}

bool cables_were_read_twice(const Assessment& assessment) {
  return all_cables_read(*assessment.snapshot) && std::ranges::all_of(link_views(assessment), [](const LinkView& link) {
           const Cable* cable = link.cable();
           return cable == nullptr || link.device->stale || !cable->link_up || !has_counts(*cable) ||
                  link.activity->span > 0s;
         });
}

LinkSummary summarize_link(const LinkView& link, const Thresholds& thresholds) {
  LinkSummary summary;
  const Port& port = *link.port;
  summary.state = {"", std::string(name_of(port.active() && !link.up() ? PortState::Down : port.state)),
                   link.up()                     ? Tone::Good
                   : port.role == PortRole::Data ? Tone::Critical
                                                 : Tone::Dim};
  if (link.device->stale) summary.state = {"", "STALE", Tone::Warning};
  if (link.up() && port.rate_bits_per_second)
    summary.rate.text = format_bit_rate(static_cast<double>(*port.rate_bits_per_second));
  if (const auto weakest = link.device->pci ? weakest_pcie_link(*link.device->pci) : std::nullopt)
    summary.pcie = {"", weakest->now.text(), weakest->degraded() ? Tone::Warning : Tone::Plain};
  const Cable* cable = link.cable();
  if (cable == nullptr) return summary;
  if (cable->far_end) summary.far_end.text = printable(cable->far_end->label());
  if (const auto ratio = link.activity->raw_ber)
    summary.raw_ber = {"", format_ber(*ratio), tone_of_ber(*link.activity, thresholds)};
  if (!cable->module) return summary;
  const Module& module = *cable->module;
  summary.module.text = printable(module.part.empty() ? module.form : module.part);
  if (module.celsius)
    summary.celsius = {"", fmt::format("{:.0f} C", *module.celsius), tone_of_heat(module, thresholds)};
  if (const auto weakest = weakest_lane(module.rx, thresholds)) {
    summary.light = {"", fmt::format("{:.1f} dBm", weakest->dbm), tone_of_light(*cable, module.rx, thresholds)};
  } else if (!module.rx.milliwatts.empty()) {
    summary.light.text = "dark";
  }
  return summary;
}

std::vector<LinkFact> link_facts(const LinkView& link, const Thresholds& thresholds) {
  std::vector<LinkFact> facts;
  if (link.cable() != nullptr) {
    facts = CableFacts(*link.activity, thresholds).facts;
  } else {
    facts.push_back(
        {"Cable", has_cable(*link.device, *link.port) ? "not read" : "see its physical function", Tone::Dim});
  }
  if (link.device->pci && !link.device->assignable) add_pcie_facts(*link.device->pci, facts);
  std::ranges::stable_partition(facts, [](const LinkFact& fact) { return fact.label != kUnknownLabel; });
  return facts;
}

std::string describe_module(const Module& module) {
  const std::string model(trim(module.vendor + " " + module.part));
  return printable((model.empty() ? "no name" : model) +
                   (module.serial.empty() ? "" : ", serial number " + module.serial));
}

std::string describe_light(const Light& light) {
  std::string text;
  for (const double lane : light.milliwatts) text += is_dark(lane) ? "dark " : fmt::format("{:.1f} ", to_dbm(lane));
  text = std::ranges::all_of(light.milliwatts, is_dark) ? "none on any lane" : text + "dBm";
  if (!light.limits.low_alarm || !light.limits.high_alarm) return text + "; the module states no limits";
  text +=
      fmt::format("; alarms at {:.1f} and {:.1f}", to_dbm(*light.limits.low_alarm), to_dbm(*light.limits.high_alarm));
  if (light.limits.low_warning) text += fmt::format(", warning below {:.1f}", to_dbm(*light.limits.low_warning));
  return text;
}

std::string format_ber(double ratio) { return ratio == 0 ? "0" : fmt::format("{:.1e}", ratio); }

std::string describe_bit_errors(const CableActivity& activity) {
  std::string text = fmt::format("ratio {} before FEC", format_ber(activity.raw_ber.value_or(0)));
  if (activity.effective_ber) text += fmt::format(" and {} after", format_ber(*activity.effective_ber));
  if (const auto lost = activity.rise[CableCount::UncorrectableBlocks]; lost > 0U)
    text += fmt::format(", with {}", count_of(*lost, "uncorrectable block"));
  return fmt::format("{}, over {}", text, format_duration(activity.span));
}

std::string describe_histogram(const std::vector<FecBin>& bins) {
  std::vector<std::string> filled;
  for (const FecBin& bin : bins) {
    if (bin.high == 0 || bin.codewords == 0) continue;
    const std::string range = bin.low == bin.high ? std::to_string(bin.low) : fmt::format("{}-{}", bin.low, bin.high);
    filled.push_back(fmt::format("{}: {}", range, format_si(static_cast<double>(bin.codewords))));
  }
  return filled.empty() ? "" : "codewords by symbols corrected, " + join(filled, ", ");
}

std::string describe_last_down(const LastDown& down) {
  std::vector<std::string> parts;
  if (!down.reason.empty()) parts.push_back("this end saw " + down.reason);
  if (!down.far_reason.empty()) parts.push_back("the far end saw " + down.far_reason);
  if (down.receiver == LinkEnd::Local) parts.emplace_back("our receiver caused it");
  if (down.receiver == LinkEnd::Remote) parts.emplace_back("the far end's receiver caused it");
  return printable(join(parts, "; "));
}

std::string describe_far_errors(const CableCounts& counts, std::string_view sign) {
  using enum CableCount;
  constexpr std::string_view kPrefix = "far_";
  std::vector<std::string> parts;
  for (const CableCount kind :
       {FarSymbolErrors, FarRcvErrors, FarIntegrityErrors, FarRecoveries, FarDowns, FarXmitDiscards}) {
    if (counts[kind] > 0U)
      parts.push_back(fmt::format("{} {}{}", name_of(kind).substr(kPrefix.size()), sign, format_count(*counts[kind])));
  }
  return join(parts, ", ");
}

}  // namespace rdmatop::analysis
