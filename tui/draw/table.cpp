#include "tui/draw/table.hpp"

#include <algorithm>
#include <numeric>

namespace rdmatop::tui {
namespace {

constexpr int kMaxTextWidth = 40;
constexpr int kMinProseWidth = 12;
/// Up to this many rows are all measured, so that column widths do not change while scrolling.
constexpr std::size_t kMeasuredRows = 300;

struct Slot {
  std::size_t column = 0;
  Heading heading;
  int width = 0;
  int x = 0;

  bool stretches() const { return heading.layout == Layout::Prose || heading.layout == Layout::Chart; }
};

int total_width(const std::vector<Slot>& slots, int gap) {
  return std::accumulate(slots.begin(), slots.end(), -gap, [&](int sum, const Slot& s) { return sum + s.width + gap; });
}

std::vector<Slot> measure_columns(const TableView& table, const PageInput& input, int width) {
  const Listing& listing = table.listing;
  const bool measure_all = listing.size() <= kMeasuredRows;
  const std::size_t first = measure_all ? 0 : table.cursor.viewport.top;
  const std::size_t end = measure_all ? listing.size() : std::min(listing.size(), first + table.cursor.viewport.rows);
  std::vector<Slot> slots;
  for (std::size_t column = 0; column < listing.column_count(); ++column) {
    Slot slot{column, listing.heading(column)};
    const bool sorted = table.cursor.sort_column == column;
    if (sorted) slot.heading.drop_rank = 0;
    if (input.state.bytes && slot.heading.title == kBitRateTitle) slot.heading.title = "B/s";
    int content = 0;
    for (std::size_t index = first; index < end && !slot.stretches(); ++index) {
      content = std::max(content, width_of(listing.cell(index, column, {input})));
    }
    // Shorten an optional column, so that it is less likely to be dropped.
    const int widest = slot.heading.drop_rank > 0 ? std::max(kMinProseWidth, width / 4) : kMaxTextWidth;
    slot.width = std::max({std::min(content, widest), slot.heading.min_width, width_of(slot.heading.title)});
    if (content > 0 || slot.stretches() || slot.heading.drop_rank == 0) slots.push_back(slot);
  }
  return slots;
}

void drop_columns_to_fit(std::vector<Slot>& slots, int width, int gap) {
  while (total_width(slots, gap) > width) {
    int highest = 0;
    for (const Slot& slot : slots) highest = std::max(highest, slot.heading.drop_rank);
    if (highest > 0) {
      std::erase_if(slots, [&](const Slot& slot) { return slot.heading.drop_rank == highest; });
    } else {
      const auto excess = [](const Slot& s) { return std::pair(s.stretches() && s.width > kMinProseWidth, s.width); };
      const auto narrower = [&](const Slot& a, const Slot& b) { return excess(a) < excess(b); };
      --std::max_element(slots.begin(), slots.end(), narrower)->width;
    }
  }
}

std::vector<Slot> lay_out(const TableView& table, const PageInput& input, int width) {
  std::vector<Slot> slots = measure_columns(table, input, width);
  drop_columns_to_fit(slots, width, width >= 110 ? 2 : 1);
  const int gap = total_width(slots, 2) <= width ? 2 : 1;
  const auto stretching = std::count_if(slots.begin(), slots.end(), [](const Slot& s) { return s.stretches(); });
  const int left_over = width - total_width(slots, gap);
  int x = 0;
  for (Slot& slot : slots) {
    if (slot.stretches()) slot.width += left_over / static_cast<int>(stretching);
    slot.x = x;
    x += slot.width + gap;
  }
  return slots;
}

void put_in_slot(Region row, const Slot& slot, const Line& content) {
  row.take_left(slot.x);
  const Region cell = row.take_left(slot.width);
  cell.put(slot.heading.layout == Layout::Number ? std::max(0, slot.width - width_of(content)) : 0, 0, content);
}

void draw_headings(Region rule, Region row, const std::vector<Slot>& slots, const Cursor& cursor) {
  std::string_view group;
  for (const Slot& slot : slots) {
    if (slot.heading.group != group && !slot.heading.group.empty()) {
      rule.put(slot.x, 0, {{" " + std::string(slot.heading.group) + " ", Tone::Strong}});
    }
    group = slot.heading.group;
    const bool sorted = cursor.sort_column == slot.column;
    put_in_slot(row, slot, {{std::string(slot.heading.title), sorted ? Tone::Accent : Tone::Dim}});
    if (!sorted) continue;
    const int title_end = slot.heading.layout == Layout::Number ? slot.width : width_of(slot.heading.title);
    row.put(slot.x + title_end, 0, {{cursor.descending ? "▾" : "▴", Tone::Accent}});
  }
}

void scroll_to_selection(const TableView& table, int rows) {
  Viewport& viewport = table.cursor.viewport;
  viewport.rows = std::max(rows, 1);
  const std::size_t selected = table.cursor.index;
  viewport.top = std::min(viewport.top, table.listing.size() - std::min(table.listing.size(), viewport.rows));
  viewport.top = std::clamp(viewport.top, selected - std::min(selected, viewport.rows - 1), selected);
}

}  // namespace

int TableView::rows_wanted() const { return kTableHeadRows + std::max(1, static_cast<int>(listing.size())); }

void draw_rule(Region& region, const Line& title) {
  const Region rule = region.take_top(1);
  rule.fill(U'─', Tone::Dim);
  if (title.empty()) return;
  Line spaced{{" "}};
  append(spaced, title);
  spaced.push_back({" "});
  rule.put(0, 0, spaced);
}

void draw_table(Region region, const PageInput& input, const TableView& table, const Line& title,
                std::string_view when_empty) {
  const Region rule = region;
  draw_rule(region, title);
  scroll_to_selection(table, region.height() - 1);
  if (table.listing.size() == 0) {
    const bool filtered_out = table.listing.unfiltered_size() > 0;
    const std::string why(filtered_out ? "No row matches the filter. Esc clears it." : when_empty);
    draw_document(region.padded(), {{{}, {why, Tone::Dim}}}, "");
    return;
  }
  const std::vector<Slot> slots = lay_out(table, input, region.padded().width());
  Region headings = region.take_top(1);
  headings.take_left(1);
  draw_headings(rule, headings, slots, table.cursor);
  // The highlight stops before a chart, which would look upside down in inverse video.
  const auto chart =
      std::find_if(slots.begin(), slots.end(), [](const Slot& s) { return s.heading.layout == Layout::Chart; });
  for (std::size_t index = table.cursor.viewport.top; index < table.listing.size() && region.height() > 0; ++index) {
    Region row = region.take_top(1);
    for (const Slot& slot : slots) {
      put_in_slot(row.padded(), slot, table.listing.cell(index, slot.column, {input, slot.width}));
    }
    if (table.shows_selection && table.cursor.index == index) {
      row.take_left(chart == slots.end() ? row.width() : chart->x + 1).highlight();
    }
  }
}

void draw_table_and_details(Region region, const PageInput& input, const TableView& table, const Line& title,
                            std::string_view when_empty, int detail_rows) {
  constexpr int kMinPaneRows = 4;
  const Document details = table.listing.details(table.cursor.index, input);
  const int rows = std::max(std::min(detail_rows, region.height() / 2), region.height() - table.rows_wanted() - 1);
  if (!details.empty() && rows >= kMinPaneRows) {
    Region pane = region.take_bottom(rows);
    draw_rule(pane, {});
    draw_document(pane.padded(), details, "press d for the rest");
  }
  draw_table(region, input, table, title, when_empty);
}

void draw_document(Region region, const Document& document, std::string_view more) {
  const std::vector<Line> lines = wrap(document, region.width());
  if (static_cast<int>(lines.size()) > region.height() && region.height() > 1) {
    region.take_bottom(1).put(0, 0, {{"… " + std::string(more), Tone::Dim}});
  }
  for (const Line& line : lines) region.print(line);
}

}  // namespace rdmatop::tui
