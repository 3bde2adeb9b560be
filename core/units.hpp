#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/result.hpp"
#include "core/time.hpp"

namespace rdmatop {

/// 1,048,560
std::string format_count(std::uint64_t count);
/// "1 QP", "2,000 QPs". `plural` is for nouns that do not just take an s.
std::string count_of(std::uint64_t count, std::string_view noun, std::string_view plural = {});
/// Three digits and an SI prefix: 0, 0.25, 812, 12.4k, 3.10M.
std::string format_si(double value);
/// 64 KiB, 1.50 GiB
std::string format_bytes(std::uint64_t bytes);
/// 400 Gb/s, 12.4 Mb/s
std::string format_bit_rate(double bits_per_second);
/// 0%, 0.02%, 4.1%, 87%
std::string format_percent(double share);
/// 850 ns, 12.4 us, 3.2 s, 4 min 10 s, 2 h 5 min, 3 d 4 h
std::string format_duration(Duration duration);
/// 02:14:07, in the local time zone.
std::string format_clock(WallTime time);
/// 2026-03-01 02:14:07 UTC, in the local time zone.
std::string format_date_time(WallTime time);
/// 2026-03-01T02:14:07.250Z
std::string format_iso_time(WallTime time);

/// "30m", "1.5h", "500ms", "1h30m"; a bare number is seconds.
Result<Duration> parse_duration(std::string_view text);
/// "400G", "2.5Gb/s", "1.6T"; a bare number is Gb/s.
Result<std::uint64_t> parse_bit_rate(std::string_view text);
/// "256M", "1.5GiB"; prefixes are powers of 1024, and a bare number is bytes.
Result<std::uint64_t> parse_bytes(std::string_view text);

}  // namespace rdmatop
