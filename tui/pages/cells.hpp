#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/assessment.hpp"
#include "catalog/thresholds.hpp"
#include "tui/listing.hpp"

/// How values look, on every page.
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
/// One or two names, or "3 devices".
std::string device_list(const std::vector<std::string>& devices);
/// 12.4k, or a dim 0.
Line rate_cell(std::optional<double> per_second, Tone tone = Tone::Plain);
/// Puts kEstimated before a known value.
Line estimated_if(bool estimated, Line value);

/// "87%", and the kind of limit too from the warning threshold on.
Line limit_cell(const analysis::Limit* limit, const Thresholds& thresholds);
/// "870 of 1,000 cgroup objects, full in 2 min"
Span describe(const analysis::Limit& limit, const Thresholds& thresholds);

/// A sign that tells the severities apart without colour.
Span severity_mark(Severity severity);
/// The sign and the word.
Span severity_label(Severity severity);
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

/// A column that shows `value` of each row with `format`, and sorts by it. `value` is a function or a member of Row.
template <class Row, class Value, class Format, class... Options>
Column<Row> number_column(Heading heading, Value value, Format format, Options... options) {
  return {heading, [=](const Row& row, const CellContext&) { return format(std::invoke(value, row), options...); },
          [=](const Row& row) { return as_number(std::invoke(value, row)); }};
}

}  // namespace rdmatop::tui
