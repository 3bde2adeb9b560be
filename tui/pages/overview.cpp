#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/units.hpp"
#include "tui/draw/charts.hpp"
#include "tui/pages/cells.hpp"
#include "tui/pages/owners.hpp"
#include "tui/pages/pages.hpp"
#include "tui/pages/ports.hpp"

namespace rdmatop::tui {
namespace {

/// Sparklines share one scale, so that a slow port stands out. With a top under 1 Mb/s, idle ports would look busy.
constexpr double kMinSparklineBytes = 125'000;
/// With this many rows beside the ports, blank lines separate the sections.
constexpr int kRowsForSpacing = 16;
constexpr int kMaxGraphRows = 48;

struct PortRow : PortView {
  const PointSeries* series = nullptr;
  double sparkline_top = 0;
  const Finding* worst = nullptr;

  std::optional<double> now(Metric metric) const {
    return series->empty() ? std::nullopt : as_number(series->back()[metric]);
  }
  std::optional<double> load(Metric metric) const {
    const double capacity = as_number(port().capacity_bits_per_second()).value_or(0);
    return now(metric) && capacity > 0 ? std::optional(*now(metric) * 8 / capacity) : std::nullopt;
  }
  std::optional<std::uint64_t> link_rate() const { return port().capacity_bits_per_second(); }
  std::optional<std::uint64_t> qps() const { return device().resources[ResourceKind::Qp].used; }
  const analysis::Limit* limit() const {
    return device_activity->limits.empty() ? nullptr : &device_activity->limits.front();
  }
  std::optional<double> limit_share() const { return limit() != nullptr ? as_number(limit()->share()) : std::nullopt; }
};

Table<PortRow> port_table() {
  using Row = const PortRow&;
  using Context = const CellContext&;
  const auto now = [](Metric metric) { return [metric](Row r) { return r.now(metric); }; };
  std::vector<Column<PortRow>> columns{
      {{""},
       [](Row r, Context) {
         const bool marked = r.worst != nullptr && r.worst->severity != Severity::Info;
         return marked ? Line{severity_mark(r.worst->severity)} : text_cell(" ");
       }},
      {{"PORT"}, [](Row r, Context) { return text_cell(r.name(), r.device().stale ? Tone::Dim : Tone::Strong); }},
      {{"NETDEV", Layout::Text, 0, 6},
       [](Row r, Context) { return text_cell(r.port().netdev ? r.port().netdev->name : ""); }},
      {{"STATE"}, [](Row r, Context) { return Line{r.state()}; }},
      number_column<PortRow>({"LINK", Layout::Number, 0, 2}, &PortRow::link_rate, rate_cell, Tone::Plain),
  };
  const auto add_direction = [&](std::string_view group, Metric data, Metric packets, Tone tone, int trend_rank) {
    columns.push_back({{kBitRateTitle, Layout::Number, 5, 0, group},
                       [=](Row r, Context c) {
                         if (!r.now(data)) return unknown_cell();
                         const double rate = *r.now(data) * (c.input.state.bytes ? 1 : 8);
                         return estimated_if(r.activity->bytes_from_netdev && rate > 0, rate_cell(rate, Tone::Strong));
                       },
                       now(data)});
    columns.push_back(
        number_column<PortRow>({"pkt/s", Layout::Number, 5, 1, group}, now(packets), rate_cell, Tone::Plain));
    columns.push_back({{"load", Layout::Chart, 5, 5, group},
                       [=](Row r, Context c) { return bar(r.load(data), c.width, tone); },
                       [=](Row r) { return r.load(data); }});
    columns.push_back({{"trend", Layout::Chart, 5, trend_rank, group},
                       [=](Row r, Context c) { return sparkline(*r.series, data, r.sparkline_top, c.width, tone); },
                       [=](Row r) { return peak_of(*r.series, data, r.series->size()); }});
  };
  add_direction("Transmit", Metric::TxBytes, Metric::TxPackets, Tone::Transmit, 3);
  add_direction("Receive", Metric::RxBytes, Metric::RxPackets, Tone::Receive, 4);
  columns.push_back(
      number_column<PortRow>({"RETX/s", Layout::Number}, now(Metric::Retransmits), rate_cell, Tone::Warning));
  columns.push_back(number_column<PortRow>({"used", Layout::Number, 0, 0, "QPs"}, &PortRow::qps, count_cell));
  columns.push_back({{"limit", Layout::Number, 0, 0, "QPs"},
                     [](Row r, Context c) { return limit_cell(r.limit(), c.input.state.thresholds); },
                     &PortRow::limit_share});
  columns.push_back({{"nearest limit", Layout::Text, 0, 7, "QPs"},
                     [](Row r, Context c) {
                       return r.limit() != nullptr ? Line{describe(*r.limit(), c.input.state.thresholds)} : Line();
                     },
                     &PortRow::limit_share});
  return {std::move(columns), &PortRow::subject};
}

Listing list_ports(const PageInput& input) {
  constexpr std::size_t kScalePoints = 60;
  double top = kMinSparklineBytes;
  for (const auto& [name, series] : input.frame.ports) {
    top = std::max({top, peak_of(series, Metric::TxBytes, kScalePoints).value_or(0),
                    peak_of(series, Metric::RxBytes, kScalePoints).value_or(0)});
  }
  std::vector<PortRow> rows;
  for (const PortView& view : all_ports(input.frame)) {
    rows.push_back({view, &input.frame.ports.at(view.name()), top, view.worst_finding(input.frame)});
  }
  return {port_table(), std::move(rows)};
}

Line all_clear(const Frame& frame) {
  Line line;
  const auto cleared = std::count_if(frame.timeline.begin(), frame.timeline.end(), [](const auto& episode) {
    return episode.cleared && episode.finding.severity > Severity::Info;
  });
  append_fact(line, frame.host.size() < 2 ? Span{"… Waiting for the second sample", Tone::Strong}
                                          : Span{"✓ Nothing wrong found", Tone::Good});
  if (cleared > 0) append_fact(line, {count_of(cleared, "finding") + " cleared earlier", Tone::Warning});
  std::set<FindingId> unchecked;
  for (const analysis::NotChecked& check : frame.assessment->not_checked) unchecked.insert(check.id);
  if (!unchecked.empty() && frame.host.size() >= 2) {
    append_fact(line, {count_of(unchecked.size(), "check") + " did not run: press 5, then v", Tone::Dim});
  }
  return line;
}

struct Headline {
  const Finding* finding;
  std::size_t count;
};

/// Many findings of one kind are shown as one, so that they do not hide the other kinds.
std::vector<Headline> headlines_of(const std::vector<Finding>& findings) {
  constexpr std::size_t kMinFolded = 3;
  std::map<std::pair<FindingId, Severity>, std::size_t> unshown;
  for (const Finding& finding : findings) ++unshown[{finding.id, finding.severity}];
  std::vector<Headline> headlines;
  for (const Finding& finding : findings) {
    std::size_t& remaining = unshown[{finding.id, finding.severity}];
    if (remaining == 0) continue;
    headlines.push_back({&finding, remaining >= kMinFolded ? remaining : 1});
    remaining -= headlines.back().count;
  }
  return headlines;
}

/// The worst findings in at most `rows`: the first in full and with its next step, the others a line each.
std::vector<Line> health_lines(const Frame& frame, int width, std::size_t rows) {
  const std::vector<Finding>& findings = frame.assessment->findings;
  std::vector<Line> lines;
  if (findings.empty() || findings.front().severity == Severity::Info) lines.push_back(all_clear(frame));
  std::size_t unshown = findings.size();
  for (const auto& [finding, count] : headlines_of(findings)) {
    Span label = severity_label(finding->severity);
    label.text = fmt::format("{:<11}", label.text);
    const std::string text = (count > 1 ? fmt::format("[1 of {} similar] ", count) : "") + finding->summary;
    if (lines.empty()) {
      lines = wrap({{label, {text, Tone::Strong}}}, width);
      if (!finding->next.empty()) lines.push_back({{"  Next     ", Tone::Dim}, {finding->next.front(), Tone::Accent}});
      lines.resize(std::min(lines.size(), rows - 1));
    } else if (lines.size() + 1 < rows || count == unshown) {
      lines.push_back({label, {text}});
    } else {
      lines.push_back({{fmt::format("  and {} more: press 5", format_count(unshown)), Tone::Dim}});
      break;
    }
    unshown -= count;
  }
  return lines;
}

std::string port_legend(const Frame& frame) {
  const std::vector<PortView> ports = all_ports(frame);
  const bool from_netdev =
      std::any_of(ports.begin(), ports.end(), [](const PortView& port) { return port.activity->bytes_from_netdev; });
  return from_netdev ? "~ from the netdev: this driver has no RDMA byte counters" : "";
}

void draw_overview(Region region, const PageInput& input, const TableView& table) {
  const int height = region.height();
  for (const Line& line : health_lines(input.frame, region.width() - 2, std::max(4, height / 4))) {
    region.take_top(1).padded().put(0, 0, line);
  }
  if (region.height() >= table.rows_wanted() + kRowsForSpacing) region.take_top(1);
  Listing processes = kProcessesPage.list(input);
  const int listed = std::clamp(static_cast<int>(processes.unfiltered_size()), 1, std::max(3, height / 5));
  const int process_rows = region.height() >= 10 ? kTableHeadRows + listed : 0;
  const std::string legend = port_legend(input.frame);
  const int legend_rows = legend.empty() ? 0 : 1;
  Region ports = region.take_top(std::min(table.rows_wanted() + legend_rows, region.height() - process_rows));
  ports.take_bottom(legend_rows).padded().put_right(0, {{legend, Tone::Dim}});
  const std::optional<Absence>& absence = input.frame.snapshot().host.absence;
  draw_table(ports, input, table, {{"Ports", Tone::Strong}}, absence ? absence->reason : "No device has a port.");

  const int spacing = region.height() - process_rows > 10 ? 1 : 0;
  const bool graphs_fit = region.height() - process_rows > kMinGraphRows;
  region.take_top(spacing - legend_rows);
  draw_side_table(region.take_top(graphs_fit ? process_rows : region.height()), input, std::move(processes),
                  "Processes", why_no_owner(input.frame));
  if (!graphs_fit) return;
  region.take_top(spacing);
  draw_rule(region, {{"All ports", Tone::Strong}});
  draw_graphs(region.take_top(kMaxGraphRows).padded(), input.frame.host, input.state.bytes);
}

}  // namespace

const PageSpec kOverviewPage{Page::Overview, "overview", "port", list_ports, draw_overview};

}  // namespace rdmatop::tui
