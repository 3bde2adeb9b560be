#include <fmt/format.h>

#include <algorithm>

#include "core/units.hpp"
#include "tui/draw/charts.hpp"
#include "tui/pages/cells.hpp"
#include "tui/pages/pages.hpp"
#include "tui/pages/ports.hpp"

namespace rdmatop::tui {
namespace {

/// From this width on, the settings are shown beside the counters.
constexpr int kWidthForSettings = 190;

struct CounterRow : analysis::CounterTrend {
  bool of_device = false;

  std::string name() const { return counter->member.empty() ? counter->name : counter->member + "/" + counter->name; }
  std::optional<std::uint64_t> total() const { return trend.total ? trend.total : counter->value; }
  std::optional<Signal> signal() const { return match.spec != nullptr ? match.spec->signal : std::nullopt; }
  std::string_view meaning() const { return match.spec != nullptr ? match.spec->meaning : ""; }
  bool rising() const { return trend.per_second.value_or(0) > 0; }
  bool counts_faults() const { return signal() && info_of(*signal()).is_fault(); }
  /// The default order: rising fault counters, other rising ones, saturated ones, nonzero ones, the rest.
  int rank() const {
    return rising() ? (counts_faults() ? 0 : 1) : trend.saturated ? 2 : total().value_or(0) > 0 ? 3 : 4;
  }
  SignalUnit unit() const { return signal() ? info_of(*signal()).unit : SignalUnit::Events; }
};

std::string_view why_no_value(ReadProblem problem) {
  if (problem == ReadProblem::None) return "-";
  if (problem == ReadProblem::Denied) return "needs root";
  return problem == ReadProblem::NotAvailable ? "not available" : name_of(problem);
}

Line counter_total(const CounterRow& row, const CellContext& /*context*/) {
  constexpr std::uint64_t kMinAbbreviated = 10'000'000;
  if (row.trend.saturated) return text_cell("saturated", Tone::Warning);
  if (!row.total()) return text_cell(why_no_value(row.counter->problem), Tone::Dim);
  const auto total = static_cast<double>(*row.total());
  if (row.unit() == SignalUnit::Bytes) return bytes_cell(row.total());
  if (row.unit() == SignalUnit::Microseconds && total > 0) {
    return text_cell(format_duration(from_seconds(std::min(total / 1e6, 1e9))));
  }
  return *row.total() >= kMinAbbreviated ? text_cell(format_si(total)) : count_cell(row.total());
}

Line counter_rate(const CounterRow& row, const CellContext& /*context*/) {
  if (!row.rising()) return rate_cell(row.trend.per_second);
  const double rate = *row.trend.per_second;
  const std::string text = row.unit() == SignalUnit::Microseconds
                               ? format_percent(rate / 1e6) + " of time"
                               : format_si_with(rate, row.unit() == SignalUnit::Bytes ? "B/s" : "/s");
  return text_cell(text, row.counts_faults() ? Tone::Warning : Tone::Strong);
}

Document counter_details(const CounterRow& row, const PageInput& input) {
  const std::string_view meaning = row.meaning().empty() ? "rdmatop does not know this counter." : row.meaning();
  Document text{{{row.name() + "  ", Tone::Strong}, {std::string(meaning)}}};
  std::string reading = fmt::format("{}{}", name_of(row.counter->group), row.of_device ? " of the whole device" : "");
  if (row.counter->value) {
    const Duration age = input.frame.snapshot().taken_at - row.counter->read_at;
    reading += fmt::format(": raw value {}", format_count(*row.counter->value));
    if (row.match.spec != nullptr && row.match.spec->scale != 1) reading += " (the table shows it scaled)";
    if (age >= 1s) reading += fmt::format(", read {} ago", format_duration(age));
  }
  if (row.trend.saturated) reading += "; it is at its maximum and has stopped counting";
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
          {{"TOTAL", Layout::Number, 9}, counter_total, &CounterRow::total},
          {{"SOURCE", Layout::Text, 0, 2},
           [](Row r, Context) { return text_cell(name_of(r.counter->group), Tone::Dim); }},
          {{"MEANING", Layout::Prose, 50},
           [](Row r, Context) { return text_cell(r.meaning(), r.rising() ? Tone::Plain : Tone::Dim); }},
      },
      [](Row r) { return Subject{.name = r.name(), .number = static_cast<int>(r.counter->group) * 2 + r.of_device}; },
      counter_details};
}

Listing list_counters(const PageInput& input) {
  std::vector<CounterRow> rows;
  if (const std::optional<PortView> view = port_in_focus(input)) {
    for (const analysis::CounterTrend& counter : view->activity->counters) rows.push_back({counter});
    for (const analysis::CounterTrend& counter : view->device_activity->counters) rows.push_back({counter, true});
  }
  std::stable_sort(rows.begin(), rows.end(), [](const auto& a, const auto& b) { return a.rank() < b.rank(); });
  return {counter_columns(), std::move(rows)};
}

void draw_counters(Region region, const PageInput& input, const TableView& table) {
  draw_port_heading(region, input);
  const std::optional<PortView> view = port_in_focus(input);
  if (!view) return;
  if (const Finding* worst = view->worst_finding(input.frame)) {
    region.take_top(1).padded().put(0, 0, {severity_label(worst->severity), {"  " + worst->summary}});
  }
  if (region.height() >= 16) {
    draw_rule(region, {});
    const int rows = std::clamp(region.height() * 3 / 10, kMinGraphRows, 20);
    draw_graphs(region.take_top(rows).padded(), input.frame.ports.at(view->name()), input.state.bytes);
  }
  if (region.width() >= kWidthForSettings) {
    draw_side_table(region.take_right(region.width() * 2 / 5), input, kSettingsPage.list(input), "Settings", "");
    region.take_right(2);
  }
  const Line title{{"Counters", Tone::Strong}, {input.state.cursor().sort_column ? "" : ", rising first", Tone::Dim}};
  const std::string_view none = view->device().management_only
                                    ? "This is a management function. Its counters are not read."
                                    : "No counters can be read for this port.";
  draw_table_and_details(region, input, table, title, none, region.height() >= 20 ? 4 : 0);
}

}  // namespace

const PageSpec kCountersPage{Page::Counters, "counters", "meaning", list_counters, draw_counters};

}  // namespace rdmatop::tui
