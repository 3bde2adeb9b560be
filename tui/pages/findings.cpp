#include <fmt/format.h>

#include <algorithm>

#include "catalog/next_steps.hpp"
#include "catalog/symptoms.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "tui/pages/cells.hpp"
#include "tui/pages/pages.hpp"

namespace rdmatop::tui {
namespace {

/// "mlx5_0:1", "mlx5_0 pid 17", "host"
std::string place_of(const Finding& finding) {
  std::string place = finding.port ? port_name(finding.device, *finding.port) : finding.device;
  if (finding.pid) place += fmt::format("{}pid {}", place.empty() ? "" : " ", *finding.pid);
  return place.empty() ? "host" : place;
}

using analysis::Episode;

struct EpisodeRow {
  const Episode& episode;
  const Finding& finding;  ///< As it is now, or at its worst once it has cleared.

  WallTime raised() const { return episode.finding.since; }
  Line cell(std::string_view text, Tone tone = Tone::Plain) const {
    return text_cell(text, episode.cleared ? Tone::Dim : tone);
  }
};

/// When it was active, between the first sample and now.
Line episode_span(const EpisodeRow& row, const CellContext& context) {
  const Frame& frame = context.input.frame;
  const WallTime now = frame.snapshot().wall_time;
  const double whole = std::max(to_seconds(now - frame.watched_since), 1.0);
  const auto column = [&](WallTime time) {
    const double share = std::clamp(1 - to_seconds(now - time) / whole, 0.0, 1.0);
    return static_cast<int>(share * (context.width - 1));
  };
  Line line;
  for (int x = 0; x < context.width; ++x) {
    const bool active = x >= column(row.raised()) && x <= column(row.episode.end);
    line.push_back(active ? Span{"■", severity_mark(row.finding.severity).tone} : Span{"·", Tone::Dim});
  }
  return line;
}

Document episode_details(const EpisodeRow& row, const PageInput& /*input*/) {
  const Finding& finding = row.finding;
  Span label = severity_label(finding.severity);
  label.text = fmt::format("{:<9} ", label.text);
  Document text{{label, {finding.summary, Tone::Strong}}};
  append_list(text, "Evidence", finding.evidence);
  append_list(text, "Next", finding.next, Tone::Accent);
  append_list(text, "Cause", describe_causes(finding.causes));
  append_list(text, "Meaning", {std::string(info_of(finding.id).meaning)});
  append_list(
      text, "Raised",
      {fmt::format("{}; {} {}", format_date_time(row.raised()), row.episode.cleared ? "cleared after" : "active for",
                   format_duration(row.episode.end - row.raised()))});
  return text;
}

Listing list_episodes(const PageInput& input) {
  using Row = const EpisodeRow&;
  using Context = const CellContext&;
  const auto raised = [](Row r) { return to_unix_seconds(r.raised()); };
  const Table<EpisodeRow> table{
      {
          {{"SEVERITY"},
           [](Row r, Context) {
             return r.cell(severity_label(r.finding.severity).text, severity_mark(r.finding.severity).tone);
           },
           [](Row r) { return as_number(r.finding.severity); }},
          {{"FINDING"}, [](Row r, Context) { return r.cell(name_of(r.finding.id)); }},
          {{"WHERE"}, [](Row r, Context) { return r.cell(place_of(r.finding)); }},
          {{"RAISED"}, [](Row r, Context) { return r.cell(format_clock(r.raised())); }, raised},
          {{"CLEARED"},
           [](Row r, Context) {
             return r.cell(r.episode.cleared ? format_clock(r.episode.end) : "not yet", Tone::Strong);
           },
           [](Row r) { return r.episode.cleared ? as_number(to_unix_seconds(r.episode.end)) : std::nullopt; }},
          {{"TIMELINE", Layout::Chart, 8, 1}, episode_span, raised},
          {{"SUMMARY", Layout::Prose, 36, 2}, [](Row r, Context) { return r.cell(r.finding.summary); }},
      },
      [](Row r) {
        return Subject{r.finding.device, r.finding.port, r.finding.pid, std::string(name_of(r.finding.id)),
                       r.raised().time_since_epoch().count()};
      },
      episode_details};
  std::vector<EpisodeRow> rows;
  rows.reserve(input.frame.timeline.size());
  for (const Episode& each : input.frame.timeline) rows.push_back({each, each.cleared ? each.finding : each.latest});
  return {table, std::move(rows)};
}

void draw_episodes(Region region, const PageInput& input, const TableView& table) {
  const std::string since = "since " + format_clock(input.frame.watched_since);
  draw_table_and_details(region, input, table, {{"Findings ", Tone::Strong}, {since, Tone::Dim}},
                         "No findings " + since + ". Press v for the checks that did not run.", region.height() / 2);
}

/// One check that could not run, for one reason, on any number of devices.
struct UncheckedRow {
  FindingId id;
  std::string reason;
  std::vector<std::string> devices;
};

Listing list_unchecked(const PageInput& input) {
  using Row = const UncheckedRow&;
  using Context = const CellContext&;
  const Table<UncheckedRow> table{
      {
          {{"CHECK"}, [](Row r, Context) { return text_cell(name_of(r.id)); }},
          {{"WHERE"}, [](Row r, Context) { return text_cell(device_list(r.devices)); }},
          {{"REASON", Layout::Prose, 20}, [](Row r, Context) { return text_cell(r.reason); }},
      },
      [](Row r) { return Subject{.name = r.reason, .number = static_cast<int>(r.id)}; },
      [](Row r, const PageInput&) {
        Document text;
        append_list(text, "Reason", {r.reason});
        append_list(text, "Where", {join(r.devices, " ")});
        append_list(text, "Detects", {std::string(info_of(r.id).meaning)});
        return text;
      }};
  std::vector<UncheckedRow> rows;
  for (const analysis::NotChecked& check : input.frame.assessment->not_checked) {
    auto row =
        std::find_if(rows.begin(), rows.end(), [&](Row r) { return r.id == check.id && r.reason == check.reason; });
    if (row == rows.end()) row = rows.insert(row, {check.id, check.reason});
    row->devices.push_back(check.device.empty() ? "host" : check.device);
  }
  return {table, std::move(rows)};
}

void draw_unchecked(Region region, const PageInput& input, const TableView& table) {
  draw_table_and_details(region, input, table, {{"These checks did not run", Tone::Strong}}, "All checks ran.", 7);
}

}  // namespace

const PageSpec kFindingsPage{Page::Findings, "findings", "details", list_episodes, draw_episodes};
const PageSpec kUncheckedPage{Page::Unchecked, "not checked", "details", list_unchecked, draw_unchecked};

}  // namespace rdmatop::tui
