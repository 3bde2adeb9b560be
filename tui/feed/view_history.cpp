#include "tui/feed/view_history.hpp"

#include <algorithm>

namespace rdmatop::tui {
namespace {

Point point_of(const analysis::PortActivity& port, const Device& device, MonoTime at) {
  if (device.stale) return {at};
  return {at,
          {port[Signal::TxBytes].per_second, port[Signal::RxBytes].per_second, port[Signal::TxPackets].per_second,
           port[Signal::RxPackets].per_second, port.retransmits_per_second, device.resources[ResourceKind::Qp].used}};
}

/// The QP count is the device's. So are the counters in switchdev mode, where each uplink repeats them.
void add_to_total(Point& total, const std::vector<Point>& ports, const Device& device) {
  for (std::size_t i = 0; i < total.values.size(); ++i) {
    const bool repeated = device.switchdev || static_cast<Metric>(i) == Metric::Qps;
    std::optional<double> sum;
    for (const Point& point : ports) {
      if (const auto value = point.values[i])
        sum = repeated ? std::max<double>(sum.value_or(0), *value) : sum.value_or(0) + *value;
    }
    if (sum) total.values[i] = total.values[i].value_or(0) + *sum;
  }
}

/// Scrolling through QPs causes extra Snapshots in which only the QPs were read again.
bool has_same_counters(const Snapshot& before, const Snapshot& now) {
  const auto unread = [](const Device& a, const Device& b) {
    return a.name == b.name && a.read_at == b.read_at &&
           std::ranges::equal(a.ports, b.ports, {}, &Port::number, &Port::number);
  };
  return std::equal(before.devices.begin(), before.devices.end(), now.devices.begin(), now.devices.end(), unread) &&
         std::any_of(now.devices.begin(), now.devices.end(), [](const Device& device) { return !device.stale; });
}

void push_point(PointSeries& series, const Point& point) {
  if (series.size() == ViewHistory::kPoints) series.erase(series.begin());
  series.push_back(point);
}

}  // namespace

std::vector<Finding> ViewHistory::add(analysis::AssessmentPtr assessment) {
  const Snapshot& now = *assessment->snapshot;
  if (!frame_.assessment) {
    frame_.watched_since = now.wall_time;
  } else if (now.host.boot_id != frame_.snapshot().host.boot_id || now.taken_at < frame_.snapshot().taken_at) {
    frame_.host.clear();
    frame_.ports.clear();
    frame_.earlier_qps.clear();
  } else {
    remember_qps(frame_.snapshot(), now);
  }
  if (frame_.host.empty() || !has_same_counters(frame_.snapshot(), now)) extend_series(*assessment);
  analysis::EpisodeTracker::Changes changes = episodes_.update(assessment->findings, now.wall_time);
  update_timeline(changes.cleared);
  if (now.probes) {
    for (const ProbeResult& result : now.probes->results) {
      frame_.probes[port_name(result.device, result.port)] = now.probes;
    }
  }
  frame_.assessment = std::move(assessment);
  return std::move(changes.raised);
}

void ViewHistory::extend_series(const analysis::Assessment& now) {
  std::map<std::string, PointSeries> present;
  Point total{now.snapshot->taken_at};
  for (const analysis::DeviceActivity& device : now.devices) {
    std::vector<Point> points;
    for (const analysis::PortActivity& port : device.ports) {
      if (port.port->role == PortRole::Representor) continue;
      const std::string name = port_name(device.device->name, port.port->number);
      const Point point = point_of(port, *device.device, total.at);
      push_point(present[name] = std::move(frame_.ports[name]), point);
      if (port.port->has_own_link()) points.push_back(point);
    }
    add_to_total(total, points, *device.device);
  }
  push_point(frame_.host, total);
  frame_.ports = std::move(present);
}

void ViewHistory::update_timeline(const std::vector<analysis::Episode>& just_cleared) {
  std::vector<analysis::Episode>& timeline = frame_.timeline;
  std::erase_if(timeline, [](const analysis::Episode& episode) { return !episode.cleared; });
  timeline.insert(timeline.begin(), just_cleared.begin(), just_cleared.end());
  timeline.resize(std::min(timeline.size(), kClearedEpisodes));
  timeline.insert(timeline.begin(), episodes_.active().begin(), episodes_.active().end());
}

void ViewHistory::remember_qps(const Snapshot& before, const Snapshot& now) {
  std::map<std::string, EarlierQps> present;
  for (const Device& device : now.devices) {
    const Device* was = before.find_device(device.name);
    if (was == nullptr) continue;
    EarlierQps& earlier = present[device.name] = std::move(frame_.earlier_qps[device.name]);
    if (was->qp_table != device.qp_table) earlier.table = was->qp_table;
    if (was->resources.read_at == device.resources.read_at) continue;
    earlier.watched = was->watched_qps;
    earlier.watched_ago = device.resources.read_at - was->resources.read_at;
  }
  frame_.earlier_qps = std::move(present);
}

}  // namespace rdmatop::tui
