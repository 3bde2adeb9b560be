#include <fmt/format.h>

#include <algorithm>

#include "catalog/accl_fields.hpp"
#include "core/text.hpp"
#include "report/routing.hpp"
#include "report/text_table.hpp"

namespace rdmatop::report {
namespace {

TextTable::Cell routing_state_cell(AdaptiveRouting state) {
  if (state == AdaptiveRouting::SubnetManager) return "set by the subnet manager";
  const bool read = state == AdaptiveRouting::On || state == AdaptiveRouting::Off;
  return {name_of(state), read ? Tone::Strong : state == AdaptiveRouting::Unknown ? Tone::Warning : Tone::Dim};
}

std::string routing_name_cell(const NicRouting& nic) { return nic.part_of.empty() ? nic.name : nic.part_of; }

TextTable::Cell routing_pci_cell(const NicRouting& nic) { return nic.pci.empty() ? TextTable::unknown() : nic.pci; }

std::string accl_value_text(std::optional<std::uint64_t> value) {
  return value ? std::to_string(*value) : "unsupported";
}

/// Each reason once, with the NICs that share it. Failures to read go to stderr instead.
std::string routing_reasons(const std::vector<NicRouting>& nics, const TextStyle& style) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> nics_by_reason;
  for (const NicRouting& nic : nics) {
    if (nic.why.message.empty() || nic.adaptive_routing == AdaptiveRouting::Unknown) continue;
    nics_by_reason[{nic.why.message, nic.why.hint}].push_back(nic.name);
  }
  std::string text;
  for (const auto& [reason, sharing] : nics_by_reason) {
    text += "\n" + style.wrap("", fmt::format("{}: {}", join(sharing, ", "), reason.first));
    if (!reason.second.empty()) text += fmt::format("  hint: {}\n", printable(reason.second));
  }
  return text;
}

std::string accl_fields_text(const std::vector<NicRouting>& nics, const TextStyle& style) {
  TextTable table({{"ROCE_ACCL FIELD"}, {"VALUE"}, {"MEANING"}});
  std::string differences;
  for (const AcclField& field : accl_fields()) {
    const NicsByValue groups = nics_by_value(nics, std::string(field.name));
    if (groups.empty()) continue;
    if (groups.size() == 1) {
      const auto value = groups.begin()->first;
      table.add({field.name, {accl_value_text(value), value ? Tone::Plain : Tone::Dim}, field.meaning});
      continue;
    }
    table.add({field.name, {"DIFFERS", Tone::Warning}, field.meaning});
    differences += fmt::format("\n{} differs between NICs:\n", style.paint(field.name, Tone::Warning));
    for (const auto& [value, sharing] : groups) {
      differences += style.wrap(fmt::format("  {} on ", accl_value_text(value)), join(sharing, ", "));
    }
  }
  return table.empty() ? "" : "\n" + table.render(style) + differences;
}

TextTable::Cell write_outcome_cell(const RoutingChange& change, WriteOutcome outcome) {
  switch (outcome) {
    case WriteOutcome::Unchanged: return {"already set", Tone::Dim};
    case WriteOutcome::Written: return {"written and read back", Tone::Good};
    case WriteOutcome::Failed: return {"FAILED", Tone::Critical};
    case WriteOutcome::Planned: break;
  }
  const bool cut_short = change.has(WriteOutcome::Failed) || change.has(WriteOutcome::Written);
  return cut_short ? TextTable::Cell("not tried", Tone::Warning) : "to be written";
}

}  // namespace

std::string routing_text(const std::vector<NicRouting>& nics, const TextStyle& style) {
  TextTable table({{"DEVICE"}, {"PCI"}, {"ADAPTIVE ROUTING"}});
  for (const NicRouting& nic : nics)
    table.add({routing_name_cell(nic), routing_pci_cell(nic), routing_state_cell(nic.adaptive_routing)});
  return table.render(style) + accl_fields_text(nics, style) + routing_reasons(nics, style);
}

std::string routing_check_text(const std::vector<NicRouting>& nics, bool expect_on, const TextStyle& style) {
  const std::string_view expected = expect_on ? "on" : "off";
  TextTable table({{"DEVICE"}, {"PCI"}, {"ADAPTIVE ROUTING"}, {"CHECK"}});
  std::vector<std::string> drifted;
  for (const NicRouting& nic : nics) {
    const std::optional<bool> meets = nic.meets(expect_on);
    table.add({routing_name_cell(nic), routing_pci_cell(nic), routing_state_cell(nic.adaptive_routing),
               !meets   ? TextTable::Cell("not checked", Tone::Dim)
               : *meets ? TextTable::Cell("pass", Tone::Good)
                        : TextTable::Cell(fmt::format("FAIL: expected {}", expected), Tone::Critical)});
    if (meets == false && nic.adaptive_routing != AdaptiveRouting::Unsupported) drifted.push_back(nic.name);
  }
  std::string text = table.render(style) + routing_reasons(nics, style);
  if (drifted.empty()) return text;
  return text + "\n" +
         style.next_steps({fmt::format("rdmatop ar {} --device {}", expected, shell_quote(join(drifted, ",")))});
}

std::string routing_change_text(const RoutingChange& change, const TextStyle& style) {
  TextTable table({{"DEVICE"}, {"PCI"}, {"CHANGE"}, {"STATE"}});
  std::string commands;
  for (const NicChange& nic : change.nics) {
    const TextTable::Cell outcome = write_outcome_cell(change, nic.outcome);
    if (nic.changes.empty())
      table.add({routing_name_cell(nic.nic), routing_pci_cell(nic.nic), {"none", Tone::Dim}, outcome});
    for (const FieldChange& field : nic.changes) {
      table.add({routing_name_cell(nic.nic), routing_pci_cell(nic.nic),
                 fmt::format("{} {} -> {}", field.field, field.from, field.to), outcome});
    }
    if (!nic.changes.empty()) commands += fmt::format("  {}\n", printable(nic.tool_command));
  }
  std::string text = table.render(style);
  if (change.has(WriteOutcome::Written) || (change.has(WriteOutcome::Planned) && !change.has(WriteOutcome::Failed))) {
    text += "\n" + style.wrap("", kRoutingChangeCaveat);
  }
  if (change.dry_run && !commands.empty()) text += "\nDry run: nothing was written. This would be run:\n" + commands;
  if (!change.undo_commands.empty()) text += "\nTo undo:\n";
  for (const std::string& command : change.undo_commands) text += fmt::format("  {}\n", printable(command));
  return text;
}

}  // namespace rdmatop::report
