#include "tui/fleet/fleet_page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/units.hpp"
#include "tui/draw/table.hpp"
#include "tui/pages/cells.hpp"
#include "tui/window.hpp"

namespace rdmatop::tui {
namespace {

Span mark_span(NicMark mark) {
  switch (mark) {
    case NicMark::Absent: return {" "};
    case NicMark::Fine: return {"·", Tone::Good};
    case NicMark::Unknown: return {"?", Tone::Dim};
    case NicMark::Affected: return {"r", Tone::Accent};
    case NicMark::Warning: return severity_mark(Severity::Warning);
    default: return severity_mark(Severity::Critical);
  }
}

void draw_host_map(Region& region, FleetModel& model) {
  const std::vector<FleetHost>& hosts = model.verdict.fleet.hosts;
  int label_width = 0;
  for (const std::string& rail : model.rails) label_width = std::clamp(width_of(rail) + 2, label_width, 18);
  const auto columns = static_cast<std::size_t>(region.width() - label_width - 1);
  const std::size_t each = model.hosts_in_cell = (hosts.size() + columns - 1) / columns;
  draw_rule(region,
            {{"Hosts by rail", Tone::Strong}, {each > 1 ? fmt::format(", {} in a column", each) : "", Tone::Dim}});
  // Where there are too many rails, the last row stands for the rest.
  const std::size_t rows = std::min<std::size_t>(model.rails.size(), std::max(1, region.height() / 3));
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t end = row + 1 == rows ? model.rails.size() : row + 1;
    Line cells;
    for (std::size_t first = 0; first < hosts.size(); first += each) {
      NicMark worst = NicMark::Absent;
      for (std::size_t host = first; host < std::min(first + each, hosts.size()); ++host) {
        for (std::size_t rail = row; rail < end; ++rail) worst = std::max(worst, model.marks[host][rail]);
      }
      cells.push_back(mark_span(worst));
      cells.back().inverse = first / each == model.host / each;
    }
    Region line = region.take_top(1);
    line.take_left(label_width).put(1, 0, {{end - row > 1 ? fmt::format("{} more", end - row) : model.rails[row]}});
    line.put(0, 0, cells);
  }
  const std::string& name = hosts[model.host].name;
  const int column = label_width + static_cast<int>(model.host / each);
  const bool fits = column + 2 + width_of(name) <= region.width();
  region.take_top(1).put(fits ? column : std::max(0, column - 1 - width_of(name)), 0,
                         {{fits ? "▴ " + name : name + " ▴", Tone::Strong}});
  Line legend{{" "}};
  for (const auto& [mark, meaning] : {std::pair(NicMark::Critical, ""),
                                      {NicMark::Warning, " suspect  "},
                                      {NicMark::Affected, " only retransmits  "},
                                      {NicMark::Unknown, " no data  "},
                                      {NicMark::Fine, " fine"}})
    append(legend, {mark_span(mark), {meaning, Tone::Dim}});
  region.print(legend);
}

void draw_suspects(Region region, const FleetModel& model) {
  const diagnosis::FleetVerdict& verdict = model.verdict;
  const std::size_t count = verdict.suspects.size();
  draw_rule(region, {{"Suspects", Tone::Strong},
                     {count > 0 ? fmt::format(" {}/{}", model.suspect + 1, count) : "", Tone::Dim}});
  if (count == 0) {
    Document text{{{}, {verdict.summary() + ".", verdict.lacks_most_data() ? Tone::Warning : Tone::Good}}};
    append_list(text, "Note", verdict.notes);
    return draw_document(region.padded(), text, "press n for the rest");
  }
  const std::size_t rows = std::min<std::size_t>(count, std::max(1, region.height() / 3));
  const std::size_t top = model.suspect / rows * rows;
  for (std::size_t i = top; i < top + rows; ++i) {
    const Region row = region.take_top(1);
    if (i < count)
      row.padded().put(0, 0, {severity_mark(verdict.suspects[i].severity), {" " + verdict.suspects[i].headline()}});
    if (i == model.suspect) row.highlight();
  }
  draw_rule(region, {});
  draw_document(region.padded(), model.suspect_details(model.suspect), "press d for the rest");
}

Line fleet_key_bar(const FleetModel& model) {
  if (model.typed) return {{" /" + *model.typed, Tone::Warning}, {" ", Tone::Plain, true}};
  if (model.overlay) return {{" ↑↓", Tone::Accent}, {" scroll "}, {" Esc", Tone::Accent}, {" back"}};
  if (!model.problem.empty()) return {{" " + model.problem, Tone::Critical}};
  Line line;
  for (const auto& [keys, label] : {std::pair("q", "quit"),
                                    {"↑↓", "suspect"},
                                    {"←→", "host"},
                                    {"Enter", "its ports"},
                                    {"/", "find"},
                                    {"n", "notes"}})
    append(line, {{fmt::format(" {}", keys), Tone::Accent}, {fmt::format(" {} ", label)}});
  return line;
}

}  // namespace

void draw_fleet_page(Canvas& canvas, FleetModel& model) {
  if (!check_terminal_size(canvas)) return;
  Region region(canvas);
  const diagnosis::FleetVerdict& verdict = model.verdict;
  Line right{{verdict.notes.empty() ? "" : count_of(verdict.notes.size(), "note") + "  ", Tone::Warning}};
  if (!model.problem.empty()) append(right, {{" STALE ", Tone::Critical, true}, {" "}});
  right.push_back({format_date_time(verdict.fleet.at)});
  put_both_ends(region.take_top(1), {{" rdmatop fleet ", Tone::Accent}, {" " + verdict.summary(), Tone::Strong}},
                right);
  region.take_bottom(1).put(0, 0, fleet_key_bar(model));
  if (model.overlay) return draw_overlay(region, *model.overlay);
  draw_host_map(region, model);
  draw_suspects(region, model);
}

}  // namespace rdmatop::tui
