#pragma once

#include <chrono>

namespace rdmatop {

using Duration = std::chrono::nanoseconds;
/// For rates, ages and deadlines. Comparable only within one boot of one host.
using MonoTime = std::chrono::time_point<std::chrono::steady_clock, Duration>;
/// For showing to people and for matching against logs.
using WallTime = std::chrono::time_point<std::chrono::system_clock, Duration>;

using namespace std::chrono_literals;

constexpr double to_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }
constexpr double to_unix_seconds(WallTime time) { return to_seconds(time.time_since_epoch()); }
constexpr Duration from_seconds(double seconds) {
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds));
}

inline MonoTime mono_now() { return std::chrono::steady_clock::now(); }
inline WallTime wall_now() { return std::chrono::system_clock::now(); }

}  // namespace rdmatop
