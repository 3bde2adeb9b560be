#include "catalog/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "tui/pages/cells.hpp"
#include "tui/pages/pages.hpp"

namespace rdmatop::tui {
namespace {

using EpisodeRow = const Episode*;

/// When it stood, between the start of watching and now.
Line episode_span(const EpisodeRow& episode, const CellContext& context) {
  const Frame& frame = context.input.frame;
  const WallTime now = frame.snapshot().wall_time;
  const double whole = std::max(to_seconds(now - frame.watched_since), 1.0);
  const auto column = [&](WallTime time) {
    const double share = std::clamp(1 - to_seconds(now - time) / whole, 0.0, 1.0);
    return static_cast<int>(share * (context.width - 1));
  };
  Line line;
  for (int x = 0; x < context.width; ++x) {
    const bool stood = x >= column(episode->raised) && x <= column(episode->cleared.value_or(now));
    line.push_back(stood ? Span{"■", severity_mark(episode->finding->severity).tone} : Span{"·", Tone::Dim});
  }
  return line;
}

Document episode_details(const EpisodeRow& episode, const PageInput& input) {
  const Finding& finding = *episode->finding;
  Span label = severity_label(finding.severity);
  label.text = fmt::format("{:<9} ", label.text);
  Document text{{label, {finding.summary, Tone::Strong}}};
  append_list(text, "Evidence", finding.evidence);
  append_list(text, "Next", finding.next, Tone::Accent);
  append_list(text, "Meaning", {std::string(info_of(finding.id).meaning)});
  const std::string lasted =
      format_duration(episode->cleared.value_or(input.frame.snapshot().wall_time) - episode->raised);
  append_list(text, "Seen",
              {fmt::format("from {}, {}", format_date_time(episode->raised),
                           episode->cleared ? "and cleared after " + lasted : "for " + lasted + " so far")});
  return text;
}

Tone episode_tone(const EpisodeRow& episode) { return episode->cleared ? Tone::Dim : Tone::Plain; }

Table<EpisodeRow> episode_columns() {
  using Row = const EpisodeRow&;
  using Context = const CellContext&;
  return {{
              {{"SEVERITY"},
               [](Row r, Context) {
                 const Span label = severity_label(r->finding->severity);
                 return text_cell(label.text, r->cleared ? Tone::Dim : label.tone);
               },
               [](Row r) { return as_number(r->finding->severity); }},
              {{"FINDING"}, [](Row r, Context) { return text_cell(name_of(r->finding->id), episode_tone(r)); }},
              {{"WHERE"}, [](Row r, Context) { return text_cell(place_of(*r->finding), episode_tone(r)); }},
              {{"RAISED"},
               [](Row r, Context) { return text_cell(format_clock(r->raised), episode_tone(r)); },
               [](Row r) { return as_number(to_unix_seconds(r->raised)); }},
              {{"CLEARED"},
               [](Row r, Context) {
                 return r->cleared ? text_cell(format_clock(*r->cleared), Tone::Dim)
                                   : text_cell("not yet", Tone::Strong);
               },
               [](Row r) { return r->cleared ? as_number(to_unix_seconds(*r->cleared)) : std::nullopt; }},
              {{"TIMELINE", Layout::Chart, 8, 1},
               episode_span,
               [](Row r) { return as_number(to_unix_seconds(r->raised)); }},
              {{"SUMMARY", Layout::Prose, 36, 2},
               [](Row r, Context) { return text_cell(r->finding->summary, episode_tone(r)); }},
          },
          [](Row r) {
            const Finding& finding = *r->finding;
            return Subject{finding.device, finding.port, finding.pid, std::string(name_of(finding.id)),
                           r->raised.time_since_epoch().count()};
          },
          episode_details};
}

ListingPtr list_episodes(const PageInput& input) {
  static const Table<EpisodeRow> table = episode_columns();
  std::vector<EpisodeRow> rows;
  rows.reserve(input.frame.timeline.size());
  for (const Episode& episode : input.frame.timeline) rows.push_back(&episode);
  return make_listing(table, std::move(rows));
}

void draw_episodes(Region region, const PageInput& input, const TableView& table) {
  const std::string since = "since " + format_clock(input.frame.watched_since);
  draw_table_and_details(region, input, table, {{"Findings ", Tone::Strong}, {since, Tone::Dim}},
                         "Nothing has been found " + since + ". Press v for what could not be checked.",
                         region.height() / 2);
}

/// One check that could not run, for one reason, on any number of devices.
struct UncheckedRow {
  FindingId id;
  std::string reason;
  std::vector<std::string> devices;

  std::string where() const { return devices.empty() ? "host" : join(devices, " "); }
};

ListingPtr list_unchecked(const PageInput& input) {
  using Row = const UncheckedRow&;
  using Context = const CellContext&;
  static const Table<UncheckedRow> table{
      {
          {{"CHECK"}, [](Row r, Context) { return text_cell(name_of(r.id)); }},
          {{"WHERE"},
           [](Row r, Context) {
             return text_cell(r.devices.size() > 2 ? count_of(r.devices.size(), "device") : r.where());
           }},
          {{"WHY NOT", Layout::Prose, 20}, [](Row r, Context) { return text_cell(r.reason); }},
      },
      [](Row r) { return Subject{.name = r.reason, .number = static_cast<int>(r.id)}; },
      [](Row r, const PageInput&) {
        Document text;
        append_list(text, "Why not", {r.reason});
        append_list(text, "Where", {r.where()});
        append_list(text, "Looks for", {std::string(info_of(r.id).meaning)});
        return text;
      }};
  std::vector<UncheckedRow> rows;
  for (const analysis::NotChecked& check : input.frame.assessment->not_checked) {
    auto row =
        std::find_if(rows.begin(), rows.end(), [&](Row r) { return r.id == check.id && r.reason == check.reason; });
    if (row == rows.end()) row = rows.insert(row, {check.id, check.reason});
    if (!check.device.empty()) row->devices.push_back(check.device);
  }
  return make_listing(table, std::move(rows));
}

void draw_unchecked(Region region, const PageInput& input, const TableView& table) {
  draw_table_and_details(region, input, table, {{"Not checked", Tone::Strong}, {": silence on these is not health"}},
                         "Every check could run.", 7);
}

}  // namespace

const PageSpec kFindingsPage{list_episodes, draw_episodes};
const PageSpec kUncheckedPage{list_unchecked, draw_unchecked};

}  // namespace rdmatop::tui
