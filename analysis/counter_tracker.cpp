#include "analysis/counter_tracker.hpp"

#include <algorithm>

namespace rdmatop::analysis {
namespace {

/// Our choice: a fall is a wrap only if the increase would be at most this, or a few times the last rate.
constexpr double kPlausibleStep = 1 << 26;
constexpr double kPlausibleSpeedUp = 4;
/// Counters that drop out of a list are remembered, as a failed read can drop them for one sample.
constexpr std::size_t kMaxAbsentTracks = 256;

std::optional<std::uint64_t> scaled(std::optional<std::uint64_t> raw, unsigned scale) {
  std::uint64_t product = 0;
  if (!raw || __builtin_mul_overflow(*raw, scale, &product)) return std::nullopt;
  return product;
}

}  // namespace

bool CounterTracker::Track::is(const Counter& counter) const {
  return group == counter.group && name == counter.name && member == counter.member;
}

bool CounterTracker::Track::cannot_wrap() const {
  return match.spec != nullptr && match.spec->behaviour != CounterBehaviour::Gauge &&
         (match.spec->behaviour == CounterBehaviour::Saturates || match.spec->bits == 64);
}

std::optional<std::uint64_t> CounterTracker::Track::increase_to(std::uint64_t value, double seconds,
                                                                bool neighbours_reset) const {
  if (value >= *raw) return value - *raw;
  if (match.spec == nullptr || cannot_wrap() || neighbours_reset) return std::nullopt;
  const std::uint64_t modulus = std::uint64_t{1} << match.spec->bits;
  if (*raw >= modulus) return std::nullopt;
  const std::uint64_t increase = modulus - *raw + value;
  const double plausible = std::max(kPlausibleStep, kPlausibleSpeedUp * raw_per_second.value_or(0) * seconds);
  return static_cast<double>(increase) <= plausible ? std::optional(increase) : std::nullopt;
}

std::uint64_t CounterTracker::Track::read(std::uint64_t value, MonoTime at, bool neighbours_reset, Duration window) {
  if (raw && at <= read_at) return 0;
  const bool gauge = match.spec != nullptr && match.spec->behaviour == CounterBehaviour::Gauge;
  const double seconds = to_seconds(at - read_at);
  const auto increase = raw && !gauge ? increase_to(value, seconds, neighbours_reset) : std::nullopt;
  raw_per_second = increase ? std::optional(static_cast<double>(*increase) / seconds) : std::nullopt;
  extended = increase ? extended + *increase : value;
  counted += increase.value_or(0);
  raw = value;
  read_at = at;
  if (match.spec != nullptr && match.spec->signal) recent.add(at, counted, window);
  return increase.value_or(0);
}

Trend CounterTracker::Track::trend(std::uint64_t step, bool stale) const {
  const unsigned scale = match.spec != nullptr ? match.spec->scale : 1;
  Trend result{.total = scaled(extended, scale),
               .saturated = match.spec != nullptr && is_saturated(*match.spec, *raw),
               .step = scaled(step, scale).value_or(0)};
  if (stale) return result;
  if (raw_per_second && !result.saturated) result.per_second = *raw_per_second * scale;
  // The increase up to the maximum is known. After that, the increase is unknown and not zero.
  if (match.spec == nullptr || !match.spec->signal) return result;
  const auto rise = recent.rise();
  if (!result.saturated || rise > 0U) result.recent = scaled(rise, scale);
  result.recent_span = recent.span();
  if (result.recent > 0U) result.moving_span = recent.rising_span();
  return result;
}

void CounterTracker::align(const Device& device, const std::vector<Counter>& counters) {
  if (device.driver != driver_) tracks_.clear();
  driver_ = device.driver;
  for (std::size_t i = 0; i < counters.size(); ++i) {
    const Counter& counter = counters[i];
    const auto place = tracks_.begin() + static_cast<std::ptrdiff_t>(i);
    const auto found = std::find_if(place, tracks_.end(), [&](const Track& track) { return track.is(counter); });
    if (found == tracks_.end()) {
      tracks_.insert(place, {.group = counter.group,
                             .name = counter.name,
                             .member = counter.member,
                             .match = find_counter_spec(driver_, counter.group, counter.name)});
    } else if (found != place) {
      std::iter_swap(place, found);
    }
  }
  tracks_.resize(std::min(tracks_.size(), counters.size() + kMaxAbsentTracks));
}

std::vector<CounterTrend> CounterTracker::update(const Device& device, const std::vector<Counter>& counters,
                                                 MonoTime now, Duration window) {
  align(device, counters);
  bool reset = false;
  for (std::size_t i = 0; i < counters.size() && !reset; ++i) {
    reset = counters[i].value && counters[i].value < tracks_[i].raw && tracks_[i].cannot_wrap();
  }
  std::vector<CounterTrend> trends;
  trends.reserve(counters.size());
  for (std::size_t i = 0; i < counters.size(); ++i) {
    const Counter& counter = counters[i];
    Track& track = tracks_[i];
    trends.push_back({.counter = &counter, .match = track.match, .ever_read = counter.value || track.raw});
    if (!counter.value) continue;
    const std::uint64_t step =
        track.read(*counter.value, counter.read_at == MonoTime{} ? now : counter.read_at, reset, window);
    trends.back().trend = track.trend(step, device.stale);
  }
  return trends;
}

}  // namespace rdmatop::analysis
