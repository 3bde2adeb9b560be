#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/assessment.hpp"
#include "catalog/thresholds.hpp"
#include "tui/line.hpp"

/// How values look, wherever they stand.
namespace rdmatop::tui {

inline constexpr const char* kEstimated = "~";

Line unknown_cell();
/// Empty text makes an empty cell.
Line text_cell(std::string_view text, Tone tone = Tone::Plain);
/// 1,048,560
Line count_cell(std::optional<std::uint64_t> count);
/// Without separators, as other tools take it: a PID, a QPN.
Line id_cell(std::optional<std::int64_t> id);
Line bytes_cell(std::optional<std::uint64_t> bytes);
/// 12.4k, or a dim 0.
Line rate_cell(std::optional<double> per_second, Tone tone = Tone::Plain);
/// +12/s, -3/s, or a dim 0.
Line growth_cell(std::optional<double> per_second);
/// Puts kEstimated before a value.
Line estimated_if(bool estimated, Line value);

/// "87%", and which limit that is once it is near.
Line limit_cell(const analysis::Limit* limit, const Thresholds& thresholds);
/// "870 of 1,000 cgroup objects, full in 2 min"
Span describe(const analysis::Limit& limit, const Thresholds& thresholds);

Span port_state(const Device& device, const Port& port);
/// A sign that tells the severities apart without colour.
Span severity_mark(Severity severity);
/// The sign and the word.
Span severity_label(Severity severity);
/// "mlx5_0:1", "mlx5_0 pid 17", "host"
std::string place_of(const Finding& finding);
/// Joins with a dim dot.
void append_fact(Line& line, Span fact);

template <class T>
std::optional<double> as_number(const std::optional<T>& value) {
  return value ? std::optional(static_cast<double>(*value)) : std::nullopt;
}
template <class T>
std::optional<double> as_number(T value) {
  return static_cast<double>(value);
}

}  // namespace rdmatop::tui
