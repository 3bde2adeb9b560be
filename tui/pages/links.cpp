#include <fmt/format.h>

#include "analysis/links/link_facts.hpp"
#include "analysis/links/module_levels.hpp"
#include "core/units.hpp"
#include "tui/pages/cells.hpp"
#include "tui/pages/pages.hpp"

namespace rdmatop::tui {
namespace {

struct LinkRow {
  analysis::LinkView link;
  analysis::LinkSummary summary;

  const Module* module() const {
    return link.cable() != nullptr && link.cable()->module ? &*link.cable()->module : nullptr;
  }
};

Document link_details(const LinkRow& row, const PageInput& input) {
  std::string title = row.link.name();
  if (const Cable* cable = row.link.cable())
    title += fmt::format(", read {} ago", format_duration(std::chrono::round<std::chrono::seconds>(std::max(
                                              Duration(1s), input.frame.snapshot().taken_at - cable->read_at))));
  Document text{{{}, {title, Tone::Strong}}};
  for (const analysis::LinkFact& fact : analysis::link_facts(row.link, input.state.thresholds))
    text.push_back({{fmt::format("{:<13}", fact.label), Tone::Dim}, {fact.text, fact.tone}});
  return text;
}

Listing list_links(const PageInput& input) {
  using Row = const LinkRow&;
  using analysis::LinkSummary;
  const auto column = [](Heading heading, analysis::LinkFact LinkSummary::* member,
                         std::function<std::optional<double>(Row)> number = nullptr) {
    const auto cell = [member](Row r, const CellContext&) {
      const analysis::LinkFact& fact = r.summary.*member;
      return fact.text.empty() ? unknown_cell() : text_cell(fact.text, fact.tone);
    };
    return Column<LinkRow>{heading, cell, std::move(number)};
  };
  const Table<LinkRow> table{
      {
          {{"PORT"}, [](Row r, const CellContext&) { return text_cell(r.link.name(), Tone::Strong); }},
          column({"STATE"}, &LinkSummary::state),
          column({"RATE", Layout::Number, 0, 4}, &LinkSummary::rate,
                 [](Row r) { return as_number(r.link.port->rate_bits_per_second); }),
          column({"FAR END"}, &LinkSummary::far_end),
          column({"MODULE", Layout::Text, 0, 5}, &LinkSummary::module),
          column({"TEMP", Layout::Number, 0, 3}, &LinkSummary::celsius,
                 [](Row r) { return r.module() != nullptr ? r.module()->celsius : std::nullopt; }),
          column({"LIGHT IN", Layout::Number}, &LinkSummary::light,
                 [](Row r) {
                   const auto lane = r.module() != nullptr ? analysis::weakest_lane(r.module()->rx, {}) : std::nullopt;
                   return lane ? std::optional(lane->dbm) : std::nullopt;
                 }),
          column({"RAW BER", Layout::Number, 0, 1}, &LinkSummary::raw_ber,
                 [](Row r) { return r.link.activity != nullptr ? r.link.activity->raw_ber : std::nullopt; }),
          column({"PCIe", Layout::Text, 0, 2}, &LinkSummary::pcie),
      },
      [](Row r) { return Subject{.device = r.link.device->name, .port = r.link.port->number, .name = r.link.name()}; },
      link_details};
  std::vector<LinkRow> rows;
  for (const analysis::LinkView& link : analysis::link_views(*input.frame.assessment)) {
    if (!link.device->assignable) rows.push_back({link, analysis::summarize_link(link, input.state.thresholds)});
  }
  return {table, std::move(rows)};
}

void draw_links(Region region, const PageInput& input, const TableView& table) {
  draw_table_and_details(region, input, table, {{"Cables, modules and PCIe", Tone::Strong}},
                         "No port here has a link of its own.", 12);
}

}  // namespace

const PageSpec kLinksPage{Page::Links, "links", "details", list_links, draw_links};

}  // namespace rdmatop::tui
