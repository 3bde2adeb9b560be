#include <fmt/core.h>

#include <algorithm>

#include "core/units.hpp"
#include "tui/draw/charts.hpp"
#include "tui/pages/cells.hpp"
#include "tui/pages/pages.hpp"
#include "tui/pages/ports.hpp"

namespace rdmatop::tui {
namespace {

/// From this width on, the settings stand beside the counters.
constexpr int kWidthForSettings = 190;

struct CounterRow : analysis::CounterTrend {
  bool of_device = false;

  std::string name() const { return counter->member.empty() ? counter->name : counter->member + "/" + counter->name; }
  std::optional<std::uint64_t> total() const { return trend.total ? trend.total : counter->value; }
  std::optional<Signal> signal() const { return match.spec != nullptr ? match.spec->signal : std::nullopt; }
  std::string_view meaning() const { return match.spec != nullptr ? match.spec->meaning : ""; }
  bool moving() const { return trend.per_second > 0; }
  bool counts_faults() const { return signal() && info_of(*signal()).is_fault(); }
  /// Trouble that is moving, anything else that is, what is stuck at its maximum, what has moved before, the rest.
  int rank() const { return moving() ? (counts_faults() ? 0 : 1) : trend.saturated ? 2 : total() > 0 ? 3 : 4; }
  SignalUnit unit() const { return signal() ? info_of(*signal()).unit : SignalUnit::Events; }
};

Line counter_total(const CounterRow& row, const CellContext& /*context*/) {
  if (row.trend.saturated) return text_cell("saturated", Tone::Warning);
  if (row.total() > 0U && row.unit() == SignalUnit::Microseconds) {
    return text_cell(format_duration(from_seconds(std::min(*as_number(row.total()) / 1e6, 1e9))));
  }
  if (row.total() && row.unit() == SignalUnit::Bytes) return bytes_cell(row.total());
  constexpr std::uint64_t kMinAbbreviated = 10'000'000;
  if (row.total() >= kMinAbbreviated) return text_cell(format_si(*as_number(row.total())));
  if (row.total()) return count_cell(row.total());
  // In the order of ReadProblem.
  constexpr auto kProblems = names("-", "not available", "refused", "needs root", "unreadable");
  return text_cell(kProblems[static_cast<std::size_t>(row.counter->problem)], Tone::Dim);
}

Line counter_rate(const CounterRow& row, const CellContext& /*context*/) {
  if (!row.moving()) return rate_cell(row.trend.per_second);
  const double rate = *row.trend.per_second;
  const std::string text = row.unit() == SignalUnit::Microseconds
                               ? format_percent(rate / 1e6) + " of time"
                               : format_si_with(rate, row.unit() == SignalUnit::Bytes ? "B/s" : "/s");
  return text_cell(text, row.counts_faults() ? Tone::Warning : Tone::Strong);
}

Document counter_details(const CounterRow& row, const PageInput& input) {
  const std::string_view meaning = row.meaning().empty() ? "rdmatop has no description of it." : row.meaning();
  Document text{{{row.name() + "  ", Tone::Strong}, {std::string(meaning)}}};
  std::string reading = fmt::format("{}{}", name_of(row.counter->group), row.of_device ? " of the whole device" : "");
  if (row.counter->value) {
    const Duration age = input.frame.snapshot().taken_at - row.counter->read_at;
    reading += fmt::format(": raw value {}", format_count(*row.counter->value));
    if (row.match.spec != nullptr && row.match.spec->scale != 1) reading += " (converted above)";
    if (age >= 1s) reading += fmt::format(", read {} ago", format_duration(age));
  }
  if (row.trend.saturated) reading += "; it is stuck at its maximum and counts no more";
  text.push_back({{}, {reading, Tone::Dim}});
  return text;
}

Table<CounterRow> counter_columns() {
  using Row = const CounterRow&;
  using Context = const CellContext&;
  return {
      {
          {{"COUNTER"},
           [](Row r, Context) {
             return text_cell(r.name(), r.rank() == 0 ? Tone::Warning : r.rank() == 4 ? Tone::Dim : Tone::Plain);
           }},
          {{"RATE", Layout::Number, 8}, counter_rate, [](Row r) { return r.trend.per_second; }},
          {{"TOTAL", Layout::Number, 9}, counter_total, [](Row r) { return as_number(r.total()); }},
          {{"SOURCE", Layout::Text, 0, 2},
           [](Row r, Context) { return text_cell(name_of(r.counter->group), Tone::Dim); }},
          {{"MEANING", Layout::Prose, 50},
           [](Row r, Context) { return text_cell(r.meaning(), r.moving() ? Tone::Plain : Tone::Dim); }},
      },
      [](Row r) { return Subject{.name = r.name(), .number = static_cast<int>(r.counter->group) * 2 + r.of_device}; },
      counter_details};
}

ListingPtr list_counters(const PageInput& input) {
  static const Table<CounterRow> table = counter_columns();
  std::vector<CounterRow> rows;
  if (const std::optional<PortView> view = port_in_focus(input)) {
    for (const analysis::CounterTrend& counter : view->activity->counters) rows.push_back({counter});
    for (const analysis::CounterTrend& counter : view->device_activity->counters) rows.push_back({counter, true});
  }
  std::stable_sort(rows.begin(), rows.end(), [](const auto& a, const auto& b) { return a.rank() < b.rank(); });
  return make_listing(table, std::move(rows));
}

void draw_counters(Region region, const PageInput& input, const TableView& table) {
  draw_port_heading(region, input);
  const std::optional<PortView> view = port_in_focus(input);
  if (!view) return;
  const std::vector<Finding>& findings = input.frame.assessment->findings;
  const auto worst = std::find_if(findings.begin(), findings.end(), [&](const auto& f) { return view->concerns(f); });
  if (worst != findings.end()) {
    region.take_top(1).padded().put(0, 0, {severity_label(worst->severity), {"  " + worst->summary}});
  }
  if (region.height() >= 16) {
    draw_rule(region, {});
    const int rows = std::clamp(region.height() * 3 / 10, kMinGraphRows, 20);
    draw_graphs(region.take_top(rows).padded(), input.frame.series_of(view->name()), input.state.bytes);
  }
  if (region.width() >= kWidthForSettings) {
    draw_side_table(region.take_right(region.width() * 2 / 5), input, *kSettingsPage.list(input), "Settings", "");
    region.take_right(2);
  }
  const Line title{{"Counters", Tone::Strong}, {input.state.cursor().sort_column ? "" : ", moving first", Tone::Dim}};
  const std::string_view none = view->device().management_only
                                    ? "This is a management function, whose counters are not read."
                                    : "This port shows no counters from here.";
  draw_table_and_details(region, input, table, title, none, region.height() >= 20 ? 4 : 0);
}

}  // namespace

const PageSpec kCountersPage{list_counters, draw_counters};

}  // namespace rdmatop::tui
