#include <fmt/format.h>

#include <algorithm>

#include "analysis/links/link_facts.hpp"
#include "catalog/next_steps.hpp"
#include "catalog/symptoms.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "report/links.hpp"
#include "report/text_table.hpp"

namespace rdmatop::report {
namespace {

std::string links_table(const std::vector<analysis::LinkView>& views, const LinksReport& links,
                        const TextStyle& style) {
  TextTable table({{"PORT"},
                   {"STATE"},
                   {"RATE", Align::Right},
                   {"FAR END"},
                   {"MODULE"},
                   {"TEMP", Align::Right},
                   {"LIGHT IN", Align::Right},
                   {"RAW BER", Align::Right},
                   {"PCIe"}});
  const auto cell = [](const analysis::LinkFact& fact) {
    return fact.text.empty() ? TextTable::unknown() : TextTable::Cell(fact.text, fact.tone);
  };
  for (const analysis::LinkView& view : views) {
    const analysis::LinkSummary s = analysis::summarize_link(view, links.thresholds);
    table.add({view.name(), cell(s.state), cell(s.rate), cell(s.far_end), cell(s.module), cell(s.celsius),
               cell(s.light), cell(s.raw_ber), cell(s.pcie)});
  }
  return table.render(style);
}

std::string link_section(const analysis::LinkView& view, const LinksReport& links, const TextStyle& style) {
  constexpr Duration kWorthSaying = 30s;
  const Port& port = *view.port;
  std::vector<std::string> heading{std::string(name_of(port.link_layer))};
  if (port.netdev) heading.push_back(port.netdev->name);
  if (view.up() && !port.width_and_speed.empty()) heading.push_back(port.width_and_speed);
  if (view.device->pci) heading.push_back(view.device->pci->address);
  const Duration age = view.cable() != nullptr ? links.assessment.snapshot->taken_at - view.cable()->read_at : 0s;
  if (age >= kWorthSaying) heading.push_back(fmt::format("read {} before the last sample", format_duration(age)));
  std::string text = fmt::format("\n{}  {}\n", style.paint(view.name(), Tone::Strong), printable(join(heading, ", ")));
  for (const analysis::LinkFact& fact : analysis::link_facts(view, links.thresholds)) {
    const std::string lines = style.wrap(fmt::format("  {:<13}", fact.label), fact.text);
    for (const std::string_view line : split(std::string_view(lines).substr(0, lines.size() - 1), '\n'))
      text += style.paint(line, fact.tone) + '\n';
  }
  return text;
}

}  // namespace

std::vector<Finding> LinksReport::findings() const {
  std::vector<Finding> about_links = assessment.findings;
  std::erase_if(about_links, [](const Finding& finding) { return !is_about_link(finding.id); });
  for (Finding& finding : about_links)
    std::erase_if(finding.next, [](const std::string& command) { return command.starts_with("rdmatop links"); });
  return about_links;
}

std::string links_text(const LinksReport& links, const TextStyle& style) {
  std::vector<analysis::LinkView> views = analysis::link_views(links.assessment);
  const auto is_shared = [](const analysis::LinkView& view) { return view.device->assignable; };
  const std::size_t left_out = std::ranges::all_of(views, is_shared) ? 0 : std::erase_if(views, is_shared);
  if (views.empty()) return "No port here has a link of its own.\n";
  std::string text = links_table(views, links, style);
  if (left_out > 0)
    text += fmt::format("Not listed: {}, on the same cables.\n", count_of(left_out, "VF or SF", "VFs and SFs"));
  for (const analysis::LinkView& view : views) text += link_section(view, links, style);
  for (const Finding& finding : links.findings())
    text += '\n' + style.finding_heading(finding) + '\n' + style.finding_body(finding);
  return text;
}

}  // namespace rdmatop::report
