#include <algorithm>

#include "exporters/prometheus/sections.hpp"

namespace rdmatop::exporters {
namespace {

struct RawSeries {
  const analysis::CounterTrend* reading = nullptr;
  const Port* port = nullptr;  ///< Null for a counter of the whole device.
};

/// Series with a lower number are dropped last. It ignores values, so that the same series are kept in every sample.
int keep_order(const RawSeries& series) {
  const CounterSpec* spec = series.reading->match.spec;
  const bool has_signal = spec != nullptr && spec->signal;
  return (Freshness::is_of_interface(*series.reading->counter) ? 2 : 0) + (has_signal ? 1 : 0);
}

void add_raw_series(Families& page, std::string_view device, const RawSeries& series) {
  const Counter* counter = series.reading->counter;
  const CounterSpec* spec = series.reading->match.spec;
  const analysis::Trend& trend = series.reading->trend;
  const bool level = spec != nullptr && spec->behaviour == CounterBehaviour::Gauge;
  const unsigned scale = spec != nullptr ? spec->scale : 1;
  const std::uint64_t value = !level && trend.total ? *trend.total / scale : *counter->value;
  if (series.port == nullptr) {
    page.add(level ? Metric::DeviceRawValue : Metric::DeviceRaw, {device, counter->name}, value);
    return;
  }
  page.add(level ? Metric::PortRawValue : Metric::PortRaw,
           {device, std::to_string(series.port->number), name_of(counter->group), counter->name, counter->member},
           value);
}

}  // namespace

void add_raw_metrics(Families& page, const analysis::DeviceActivity& activity, Freshness fresh, std::size_t room) {
  std::vector<RawSeries> all;
  for (const analysis::PortActivity& port : activity.ports) {
    for (const analysis::CounterTrend& reading : port.counters) all.push_back({&reading, port.port});
  }
  for (const analysis::CounterTrend& reading : activity.counters) all.push_back({&reading, nullptr});
  std::erase_if(all, [&](const RawSeries& series) {
    return !series.reading->counter->value || !fresh.covers(*series.reading->counter);
  });

  if (all.size() > room) {
    // The series that counts the omitted ones needs a place too.
    const std::size_t kept = room == 0 ? 0 : room - 1;
    page.add(Metric::RawOmitted, {activity.device->name}, all.size() - kept);
    std::stable_sort(all.begin(), all.end(),
                     [](const auto& a, const auto& b) { return keep_order(a) < keep_order(b); });
    all.resize(kept);
  }
  for (const RawSeries& series : all) add_raw_series(page, activity.device->name, series);
}

}  // namespace rdmatop::exporters
