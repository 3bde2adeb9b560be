#include "tui/window.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/units.hpp"
#include "tui/keys.hpp"
#include "tui/pages/cells.hpp"
#include "tui/pages/pages.hpp"

namespace rdmatop::tui {
namespace {

Line finding_counts(const std::vector<Finding>& findings) {
  Line line;
  for (const Severity severity : {Severity::Critical, Severity::Warning}) {
    const auto count = std::count_if(findings.begin(), findings.end(), [&](auto& f) { return f.severity == severity; });
    const Span mark = severity_mark(severity);
    const std::string counted = count_of(count, name_of(severity), severity == Severity::Critical ? "critical" : "");
    if (count > 0) line.push_back({fmt::format("  {} {}", mark.text, counted), mark.tone});
  }
  return line;
}

void draw_title(Region row, const PageInput& input, const WindowInfo& info) {
  const Snapshot& snapshot = input.frame.snapshot();
  Line right = finding_counts(input.frame.assessment->findings);
  right.push_back({"  "});
  if (input.frame.replay) {
    right.push_back({format_date_time(snapshot.wall_time)});
  } else {
    if (input.state.paused) {
      right.push_back({" PAUSED ", Tone::Warning, true});
    } else if (info.overdue_by > 0s) {
      right.push_back({fmt::format(" STALE for {} ", format_duration(info.overdue_by)), Tone::Critical, true});
    } else {
      append(right, {{"LIVE", Tone::Good}, {" every " + format_duration(input.state.interval), Tone::Dim}});
    }
    right.push_back({"  " + format_clock(snapshot.wall_time)});
  }
  put_both_ends(row, {{" rdmatop ", Tone::Accent}, {" " + snapshot.host.name, Tone::Strong}}, right);
}

std::string minutes_and_seconds(Duration duration) {
  const auto seconds = std::max<std::int64_t>(std::chrono::round<std::chrono::seconds>(duration).count(), 0);
  if (seconds >= 3600) return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
}

/// The recording from end to end, with a mark where each finding is raised.
void draw_replay_track(Region track, const ReplayPosition& replay) {
  if (track.width() < 2) return;
  const auto column = [&](std::size_t index) {
    return static_cast<int>(index * (track.width() - 1) / std::max<std::size_t>(replay.samples - 1, 1));
  };
  track.fill(U'─', Tone::Dim);
  Region(track).take_left(column(replay.index)).fill(U'━', Tone::Accent);
  for (const Severity severity : {Severity::Warning, Severity::Critical}) {
    for (const FindingMark& mark : replay.marks) {
      if (mark.severity == severity) track.put(column(mark.index), 0, {severity_mark(severity)});
    }
  }
  track.put(column(replay.index), 0, {{"●", Tone::Strong}});
}

void draw_replay_banner(Region row, const PageInput& input, const WindowInfo& info) {
  const ReplayPosition& replay = *input.frame.replay;
  const std::string status = replay.seeking       ? "seeking"
                             : replay.at_end()    ? "ended"
                             : input.state.paused ? "paused"
                                                  : "playing";
  const Line position{
      {fmt::format(" {} / {} ", minutes_and_seconds(replay.elapsed), minutes_and_seconds(replay.length))},
      {fmt::format("{:<7} {:g}x ", status, input.state.speed), Tone::Strong}};
  const Line name{{" REPLAY ", Tone::Warning, true}, {" " + info.recording_name + " ", Tone::Warning}};
  row.take_right(width_of(position)).put(0, 0, position);
  row.take_left(std::min(width_of(name), row.width() - 10)).put(0, 0, name);
  draw_replay_track(row, replay);
}

void draw_tabs(Region row, const Model& model) {
  Line tabs;
  const std::size_t screens = screens_shown(model.input());
  int packed_width = 0;
  for (std::size_t i = 0; i < screens; ++i) packed_width += 3 + width_of(kScreens[i].title);
  const bool titles_fit = row.width() >= packed_width, spaced = row.width() > packed_width + static_cast<int>(screens);
  for (std::size_t i = 0; i < screens; ++i) {
    const bool current = i == screen_of(model.state().page);
    tabs.push_back({fmt::format("{}{} ", current ? "▸" : " ", i + 1), Tone::Accent, current});
    if (!titles_fit && !current) continue;
    tabs.push_back(
        {std::string(kScreens[i].title) + (spaced ? " " : ""), current ? Tone::Accent : Tone::Plain, current});
  }
  row.put(0, 0, tabs);
  const std::size_t rows = model.listing().size();
  const Line position{
      {fmt::format(" {}/{} ", format_count(model.state().cursor().index + 1), format_count(rows)), Tone::Dim}};
  const bool scrolls = rows > model.state().cursor().viewport.rows && !model.state().overlay;
  if (scrolls && width_of(tabs) + width_of(position) <= row.width()) row.put_right(0, position);
}

void draw_key_bar(Region row, const Model& model) {
  const ViewState& state = model.state();
  if (state.notice) {
    row.padded().put(0, 0, {*state.notice});
    return;
  }
  Line line;
  if (!state.overlay && (state.typing_filter || !state.cursor().filter.empty())) {
    line = {{" /" + state.cursor().filter, Tone::Warning},
            {" ", Tone::Plain, state.typing_filter},
            {fmt::format(" {} of {} ", format_count(model.listing().size()),
                         format_count(model.listing().unfiltered_size())),
             Tone::Dim}};
  }
  for (const KeyHint& hint : key_hints(model)) {
    const Line item{{" " + hint.key, Tone::Accent}, {" " + hint.label + " "}};
    if (width_of(line) + width_of(item) > row.width() + 1) break;
    append(line, item);
  }
  if (line.back().text.ends_with(' ')) line.back().text.pop_back();
  row.put(0, 0, line);
}

}  // namespace

void put_both_ends(Region row, const Line& left, const Line& right) {
  row.take_right(width_of(right) + 1).put(0, 0, right);
  row.take_right(1);
  row.put(0, 0, left);
}

void draw_overlay(Region region, Overlay& overlay) {
  const Region rule = region;
  draw_rule(region, {{overlay.title, Tone::Strong}});
  region = region.padded();
  const std::vector<Line> lines = wrap(overlay.text, region.width());
  Viewport& viewport = overlay.viewport;
  viewport.rows = region.height();
  viewport.top = std::min(viewport.top, lines.size() - std::min(lines.size(), viewport.rows));
  for (std::size_t i = viewport.top; i < lines.size(); ++i) region.print(lines[i]);
  if (viewport.top + viewport.rows < lines.size()) rule.put_right(0, {{" ↓ for more ", Tone::Accent}});
}

bool check_terminal_size(Canvas& canvas) {
  if (canvas.width() >= kMinWidth && canvas.height() >= kMinHeight) return true;
  const std::string message = fmt::format("Terminal too small: {}x{}. rdmatop needs {}x{}; q quits.", canvas.width(),
                                          canvas.height(), kMinWidth, kMinHeight);
  draw_document(Region(canvas), {{{}, {message}}}, "");
  return false;
}

void draw_window(Canvas& canvas, Model& model, const WindowInfo& info) {
  if (!check_terminal_size(canvas)) return;
  Region region(canvas);
  const PageInput input = model.input();
  ViewState& state = model.state();
  if (model.replaying()) draw_replay_banner(region.take_top(1), input, info);
  draw_title(region.take_top(1), input, info);
  const Region tabs = region.take_top(1);
  if (canvas.height() >= 30) region.take_top(1);
  draw_key_bar(region.take_bottom(1), model);
  if (state.overlay) {
    draw_overlay(region, *state.overlay);
  } else {
    spec_of(state.page).draw(region, input, {model.listing(), state.cursor()});
  }
  draw_tabs(tabs, model);
}

}  // namespace rdmatop::tui
