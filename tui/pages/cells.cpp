#include "tui/pages/cells.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/units.hpp"
#include "tui/frame.hpp"

namespace rdmatop::tui {
namespace {

constexpr double kNearLimit = 0.5;

struct LimitWords {
  std::string_view short_name, counted;
};

/// In the order of LimitKind.
constexpr std::array<LimitWords, kEnumNames<analysis::LimitKind>.size()> kLimitWords{{
    {"device", "device QPs"},
    {"cgroup", "cgroup objects"},
    {"cgroup", "cgroup handles"},
    {"memlock", "locked memory"},
    {"maps", "memory mappings"},
}};

struct SeverityLook {
  std::string_view mark, word;
  Tone tone;
};

/// In the order of Severity.
constexpr std::array<SeverityLook, 3> kSeverityLooks{{
    {"●", "INFO", Tone::Accent},
    {"▲", "WARNING", Tone::Warning},
    {"✗", "CRITICAL", Tone::Critical},
}};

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

Line rate_cell(std::optional<double> per_second, Tone tone) {
  return per_second ? text_cell(format_si(*per_second), *per_second == 0 ? Tone::Dim : tone) : unknown_cell();
}

Line growth_cell(std::optional<double> per_second) {
  if (!per_second || *per_second == 0) return rate_cell(per_second);
  const bool grows = *per_second > 0;
  return text_cell(fmt::format("{}{}/s", grows ? "+" : "", format_si(*per_second)),
                   grows ? Tone::Warning : Tone::Plain);
}

Line estimated_if(bool estimated, Line value) {
  if (estimated && value.front().text != "-") value.insert(value.begin(), {kEstimated, value.front().tone});
  return value;
}

Line limit_cell(const analysis::Limit* limit, const Thresholds& thresholds) {
  if (limit == nullptr) return unknown_cell();
  const double share = limit->share();
  if (share < 0.01) return text_cell(share > 0 ? "<1%" : "0%", Tone::Dim);
  std::string text = fmt::format("{:.0f}%", std::floor(share * 100));
  if (share >= kNearLimit) {
    text = fmt::format("{} {}", kLimitWords[static_cast<std::size_t>(limit->kind)].short_name, text);
  }
  return text_cell(text, tone_of(*limit, thresholds));
}

Span describe(const analysis::Limit& limit, const Thresholds& thresholds) {
  const auto amount = limit.kind == analysis::LimitKind::Memlock ? format_bytes : format_count;
  std::string text = fmt::format("{} of {} {}", amount(limit.used), amount(limit.max),
                                 kLimitWords[static_cast<std::size_t>(limit.kind)].counted);
  if (limit.time_left) text += ", full in " + format_duration(*limit.time_left);
  return {text, tone_of(limit, thresholds)};
}

Span port_state(const Device& device, const Port& port) {
  if (device.stale) return {"STALE", Tone::Warning};
  const Tone not_active = port.state == PortState::Down ? Tone::Critical : Tone::Warning;
  return {std::string(name_of(port.state)), port.active() ? Tone::Good : not_active};
}

Span severity_mark(Severity severity) {
  const SeverityLook& look = kSeverityLooks[static_cast<std::size_t>(severity)];
  return {std::string(look.mark), look.tone};
}

Span severity_label(Severity severity) {
  const SeverityLook& look = kSeverityLooks[static_cast<std::size_t>(severity)];
  return {fmt::format("{} {}", look.mark, look.word), look.tone};
}

std::string place_of(const Finding& finding) {
  std::string place = finding.port ? port_name(finding.device, *finding.port) : finding.device;
  if (finding.pid) place += fmt::format("{}pid {}", place.empty() ? "" : " ", *finding.pid);
  return place.empty() ? "host" : place;
}

void append_fact(Line& line, Span fact) {
  if (fact.text.empty()) return;
  if (!line.empty()) line.push_back({" · ", Tone::Dim});
  line.push_back(std::move(fact));
}

}  // namespace rdmatop::tui
