#include <fmt/core.h>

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

/// Sparklines share one scale, so that a slow rail stands out; below this, chatter would look like load.
constexpr double kMinSparklineBytes = 125'000;
/// With this many rows beside the ports, the parts are set apart by blank lines.
constexpr int kRowsForSpacing = 16;
constexpr int kMaxGraphRows = 48;

struct PortRow : PortView {
  const PointSeries* series = nullptr;
  double sparkline_top = 0;
  std::optional<Severity> worst;

  std::optional<double> now(Metric metric) const {
    return series->empty() ? std::nullopt : as_number(series->back()[metric]);
  }
  std::optional<double> load(Metric metric) const {
    const auto capacity = as_number(port().capacity_bits_per_second());
    return now(metric) && capacity > 0 ? std::optional(*now(metric) * 8 / *capacity) : std::nullopt;
  }
  std::optional<std::uint64_t> qps() const { return device().resources[ResourceKind::Qp].used; }
  const analysis::Limit* limit() const {
    return device_activity->limits.empty() ? nullptr : &device_activity->limits.front();
  }
};

template <Metric metric>
std::optional<double> port_metric(const PortRow& row) {
  return row.now(metric);
}

std::optional<double> port_limit_share(const PortRow& row) {
  return row.limit() != nullptr ? std::optional(row.limit()->share()) : std::nullopt;
}

template <Metric data, Metric packets, Tone tone>
void add_direction(std::vector<Column<PortRow>>& columns, std::string_view group, int trend_spare) {
  using Row = const PortRow&;
  using Context = const CellContext&;
  columns.push_back({{kBitRateTitle, Layout::Number, 5, 0, group},
                     [](Row r, Context c) {
                       const double factor = c.input.state.bytes ? 1 : 8;
                       const auto rate = r.now(data) ? std::optional(*r.now(data) * factor) : std::nullopt;
                       return estimated_if(r.activity->bytes_from_netdev && rate > 0, rate_cell(rate, Tone::Strong));
                     },
                     port_metric<data>});
  columns.push_back({{"pkt/s", Layout::Number, 5, 1, group},
                     [](Row r, Context) { return rate_cell(r.now(packets)); },
                     port_metric<packets>});
  columns.push_back({{"load", Layout::Chart, 5, 5, group},
                     [](Row r, Context c) { return bar(r.load(data), c.width, tone); },
                     [](Row r) { return r.load(data); }});
  columns.push_back({{"trend", Layout::Chart, 5, trend_spare, group},
                     [](Row r, Context c) { return sparkline(*r.series, data, r.sparkline_top, c.width, tone); },
                     [](Row r) { return peak_of(*r.series, data, r.series->size()); }});
}

Table<PortRow> port_table() {
  using Row = const PortRow&;
  using Context = const CellContext&;
  std::vector<Column<PortRow>> columns{
      {{""},
       [](Row r, Context) { return r.worst ? Line{severity_mark(*r.worst)} : text_cell(" "); },
       [](Row r) { return as_number(r.worst); }},
      {{"PORT"}, [](Row r, Context) { return text_cell(r.name(), r.device().stale ? Tone::Dim : Tone::Strong); }},
      {{"NETDEV", Layout::Text, 0, 6},
       [](Row r, Context) { return text_cell(r.port().netdev ? r.port().netdev->name : ""); }},
      {{"STATE"}, [](Row r, Context) { return Line{port_state(r.device(), r.port())}; }},
      {{"LINK", Layout::Number, 0, 2},
       [](Row r, Context) { return rate_cell(as_number(r.port().capacity_bits_per_second())); },
       [](Row r) { return as_number(r.port().capacity_bits_per_second()); }},
  };
  add_direction<Metric::TxBytes, Metric::TxPackets, Tone::Transmit>(columns, "Transmit", 3);
  add_direction<Metric::RxBytes, Metric::RxPackets, Tone::Receive>(columns, "Receive", 4);
  columns.push_back({{"RETX/s", Layout::Number},
                     [](Row r, Context) { return rate_cell(r.now(Metric::Retransmits), Tone::Warning); },
                     port_metric<Metric::Retransmits>});
  columns.push_back({{"used", Layout::Number, 0, 0, "QPs"},
                     [](Row r, Context) { return count_cell(r.qps()); },
                     [](Row r) { return as_number(r.qps()); }});
  columns.push_back({{"limit", Layout::Number, 0, 0, "QPs"},
                     [](Row r, Context c) { return limit_cell(r.limit(), c.input.state.thresholds); },
                     port_limit_share});
  columns.push_back({{"nearest limit", Layout::Text, 0, 7, "QPs"},
                     [](Row r, Context c) {
                       return r.limit() != nullptr ? Line{describe(*r.limit(), c.input.state.thresholds)} : Line();
                     },
                     port_limit_share});
  return {std::move(columns), [](Row r) { return r.subject(); }};
}

ListingPtr list_ports(const PageInput& input) {
  static const Table<PortRow> table = port_table();
  constexpr std::size_t kScalePoints = 60;
  double top = kMinSparklineBytes;
  for (const auto& [name, series] : input.frame.ports) {
    top = std::max({top, peak_of(series, Metric::TxBytes, kScalePoints).value_or(0),
                    peak_of(series, Metric::RxBytes, kScalePoints).value_or(0)});
  }
  std::vector<PortRow> rows;
  for (const PortView& view : all_ports(input.frame)) {
    PortRow row{view, &input.frame.series_of(view.name()), top};
    for (const Finding& finding : input.frame.assessment->findings) {
      if (view.concerns(finding) && finding.severity > Severity::Info) {
        row.worst = std::max(row.worst, std::optional(finding.severity));
      }
    }
    rows.push_back(row);
  }
  return make_listing(table, std::move(rows));
}

Line all_clear(const Frame& frame) {
  Line line;
  const auto cleared = std::count_if(frame.timeline.begin(), frame.timeline.end(), [](const Episode& episode) {
    return episode.cleared && episode.finding->severity > Severity::Info;
  });
  append_fact(line, frame.host.size() < 2 ? Span{"… Watching the counters", Tone::Strong}
                                          : Span{"✓ Nothing wrong found", Tone::Good});
  if (cleared > 0) append_fact(line, {count_of(cleared, "finding") + " cleared earlier", Tone::Warning});
  std::set<FindingId> unchecked;
  for (const analysis::NotChecked& check : frame.assessment->not_checked) unchecked.insert(check.id);
  if (!unchecked.empty() && frame.host.size() >= 2) {
    append_fact(line, {count_of(unchecked.size(), "check") + " could not run: press 5, then v", Tone::Dim});
  }
  return line;
}

struct Headline {
  const Finding* finding;
  std::size_t count;
};

/// Many findings of one kind are folded into the first, so that they do not hide the other kinds.
std::vector<Headline> headlines_of(const std::vector<Finding>& findings) {
  constexpr std::size_t kMinFolded = 3;
  std::map<std::pair<FindingId, Severity>, std::size_t> unshown;
  for (const Finding& finding : findings) ++unshown[{finding.id, finding.severity}];
  std::vector<Headline> headlines;
  for (const Finding& finding : findings) {
    std::size_t& alike = unshown[{finding.id, finding.severity}];
    if (alike == 0) continue;
    headlines.push_back({&finding, alike >= kMinFolded ? alike : 1});
    alike -= headlines.back().count;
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
    const std::string text = (count > 1 ? fmt::format("[1 of {} alike] ", count) : "") + finding->summary;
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
  return from_netdev ? "~ from the netdev: this driver counts no RDMA bytes" : "";
}

void draw_overview(Region region, const PageInput& input, const TableView& table) {
  const int height = region.height();
  for (const Line& line : health_lines(input.frame, region.width() - 2, std::max(4, height / 4))) {
    region.take_top(1).padded().put(0, 0, line);
  }
  if (region.height() >= table.rows_wanted() + kRowsForSpacing) region.take_top(1);
  const ListingPtr processes = kProcessesPage.list(input);
  const int listed = std::clamp(static_cast<int>(processes->unfiltered_size()), 1, std::max(3, height / 5));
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
  draw_side_table(region.take_top(graphs_fit ? process_rows : region.height()), input, *processes, "Processes",
                  why_no_owner(input.frame));
  if (!graphs_fit) return;
  region.take_top(spacing);
  draw_rule(region, {{"All ports", Tone::Strong}});
  draw_graphs(region.take_top(kMaxGraphRows).padded(), input.frame.host, input.state.bytes);
}

}  // namespace

const PageSpec kOverviewPage{list_ports, draw_overview};

}  // namespace rdmatop::tui
