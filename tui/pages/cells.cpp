#include "tui/pages/cells.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cmath>
#include <utility>

#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::tui {
namespace {

/// Its short name, and what it counts.
std::pair<std::string_view, std::string_view> words_for(analysis::LimitKind kind) {
  switch (kind) {
    case analysis::LimitKind::Device: return {"device", "device QPs"};
    case analysis::LimitKind::CgroupObjects: return {"cgroup", "cgroup objects"};
    case analysis::LimitKind::CgroupHandles: return {"cgroup", "cgroup handles"};
    case analysis::LimitKind::Memlock: return {"memlock", "locked memory"};
    case analysis::LimitKind::MapCount: return {"maps", "memory mappings"};
  }
  return {};
}

Tone tone_of(const analysis::Limit& limit, const Thresholds& thresholds) {
  if (limit.share() >= thresholds.ceiling_critical) return Tone::Critical;
  return limit.share() >= thresholds.ceiling_warning ? Tone::Warning : Tone::Plain;
}

}  // namespace

Line unknown_cell() { return {{"-", Tone::Dim}}; }

Line text_cell(std::string_view text, Tone tone) { return {{std::string(text), tone}}; }

Line count_cell(std::optional<std::uint64_t> count) {
  return count ? text_cell(format_count(*count), *count == 0 ? Tone::Dim : Tone::Plain) : unknown_cell();
}

Line id_cell(std::optional<std::int64_t> id) { return id ? text_cell(std::to_string(*id)) : unknown_cell(); }

Line bytes_cell(std::optional<std::uint64_t> bytes) {
  return bytes ? text_cell(format_bytes(*bytes), *bytes == 0 ? Tone::Dim : Tone::Plain) : unknown_cell();
}

std::string device_list(const std::vector<std::string>& devices) {
  return devices.size() > 2 ? count_of(devices.size(), "device") : join(devices, " ");
}

Line rate_cell(std::optional<double> per_second, Tone tone) {
  return per_second ? text_cell(format_si(*per_second), *per_second == 0 ? Tone::Dim : tone) : unknown_cell();
}

Line estimated_if(bool estimated, Line value) {
  if (estimated && value.front().text != "-") value.insert(value.begin(), {kEstimated, value.front().tone});
  return value;
}

Line limit_cell(const analysis::Limit* limit, const Thresholds& thresholds) {
  if (limit == nullptr) return unknown_cell();
  const double share = limit->share();
  if (share < 0.01) return text_cell(share > 0 ? "<1%" : "0%", Tone::Dim);
  const std::string percent = fmt::format("{:.0f}%", std::floor(share * 100));
  const Tone tone = tone_of(*limit, thresholds);
  return text_cell(tone == Tone::Plain ? percent : fmt::format("{} {}", words_for(limit->kind).first, percent), tone);
}

Span describe(const analysis::Limit& limit, const Thresholds& thresholds) {
  const auto amount = limit.kind == analysis::LimitKind::Memlock ? format_bytes : format_count;
  std::string text = fmt::format("{} of {} {}", amount(limit.used), amount(limit.max), words_for(limit.kind).second);
  if (limit.time_left) text += ", full in " + format_duration(*limit.time_left);
  return {text, tone_of(limit, thresholds)};
}

Span severity_mark(Severity severity) {
  if (severity == Severity::Critical) return {"✗", Tone::Critical};
  return severity == Severity::Warning ? Span{"▲", Tone::Warning} : Span{"●", Tone::Accent};
}

Span severity_label(Severity severity) {
  Span label = severity_mark(severity);
  label.text += ' ';
  for (const char letter : name_of(severity)) label.text += static_cast<char>(std::toupper(letter));
  return label;
}

void append_fact(Line& line, Span fact) {
  if (fact.text.empty()) return;
  if (!line.empty()) line.push_back({" · ", Tone::Dim});
  line.push_back(std::move(fact));
}

}  // namespace rdmatop::tui
