#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "exporters/prometheus/sections.hpp"

namespace rdmatop::exporters {
namespace {

/// A node with a network for each pod can have hundreds. Eight is our choice, to bound the series.
constexpr std::size_t kMaxAddresses = 8;

std::string pfc_priorities_label(const Port& port) {
  const unsigned mask = port.netdev ? port.netdev->qos.pfc_mask.value_or(0) : 0;
  std::vector<std::string> priorities;
  for (unsigned priority = 0; priority < 8; ++priority) {
    if ((mask >> priority & 1U) != 0) priorities.push_back(std::to_string(priority));
  }
  return join(priorities, ",");
}

/// Each GID once, though RoCE lists it for each version. A log most often names an IPv4 one, so those come first.
std::vector<Gid> gids_to_export(const Port& port) {
  if (!port.gids) return {};
  std::set<Gid> distinct;
  for (const GidEntry& entry : *port.gids) distinct.insert(entry.gid);
  std::vector<Gid> gids(distinct.begin(), distinct.end());
  std::stable_partition(gids.begin(), gids.end(), [](const Gid& gid) { return gid.is_ipv4(); });
  gids.resize(std::min(gids.size(), kMaxAddresses));
  return gids;
}

void add_port_identity(Families& page, const Device& device, const Port& port, std::string_view number) {
  const bool has_lid = port.link_layer != LinkLayer::Ethernet && port.lid.value_or(0) != 0;
  page.add(
      Metric::PortInfo,
      {device.name, number, name_of(port.link_layer), port.netdev ? port.netdev->name : "",
       has_lid ? number_label(port.lid) : "", port.width_and_speed, pfc_priorities_label(port), name_of(port.role)},
      1);
  for (const Gid& gid : gids_to_export(port)) {
    page.add(Metric::PortAddress, {device.name, number, gid.text(), gid.address()}, 1);
  }
}

void add_port_link(Families& page, const Port& port, LabelValues labels) {
  if (port.state != PortState::Unknown) page.add(Metric::PortState, labels, static_cast<int>(port.state));
  if (port.physical_state != PhysicalState::Unknown) {
    page.add(Metric::PortPhysicalState, labels, static_cast<int>(port.physical_state));
  }
  if (const auto bits = port.capacity_bits_per_second()) page.add(Metric::PortRate, labels, *bits / 8);
  page.add(Metric::PortMtu, labels, port.active_mtu);
}

bool has_current_counter(const analysis::PortActivity& activity, Signal signal, Freshness fresh) {
  return fresh.netdev || std::any_of(activity.counters.begin(), activity.counters.end(), [&](const auto& reading) {
           return reading.match.spec != nullptr && reading.match.spec->signal == signal &&
                  fresh.covers(*reading.counter);
         });
}

void add_port_signals(Families& page, const analysis::PortActivity& activity, std::string_view device,
                      std::string_view number, Freshness fresh) {
  for (const Signal signal : all_of_enum<Signal>()) {
    const MetricSpec* spec = spec_of(signal);
    if (spec == nullptr || !activity[signal].total || !has_current_counter(activity, signal, fresh)) continue;
    const auto total = static_cast<double>(*activity[signal].total);
    if (info_of(signal).unit == SignalUnit::Bytes) {
      page.add(*spec, {device, number, activity.bytes_from_netdev ? "netdev" : "rdma"}, total);
    } else {
      page.add(*spec, {device, number}, total);
    }
  }
  for (const analysis::PauseTrend& pause : activity.pauses) {
    if (!pause.trend.total || !has_current_counter(activity, pause.signal, fresh)) continue;
    page.add(Metric::PortPause,
             {device, number, pause.signal == Signal::RxPauseTime ? "rx" : "tx",
              pause.priority ? number_label(pause.priority) : "all"},
             static_cast<double>(*pause.trend.total) / 1e6);
  }
  for (const analysis::CounterTrend& reading : activity.counters) {
    if (!reading.trend.saturated) continue;
    const Counter* counter = reading.counter;
    page.add(Metric::PortSaturated, {device, number, name_of(counter->group), counter->name, counter->member}, 1);
  }
}

}  // namespace

void add_port_metrics(Families& page, const Device& device, const analysis::PortActivity& activity, Freshness fresh,
                      bool once) {
  // A NIC can have hundreds, and their state says nothing about a link.
  if (activity.port->role == PortRole::Representor) return;
  const std::string number = std::to_string(activity.port->number);
  add_port_identity(page, device, *activity.port, number);
  if (!fresh.ports) return;
  add_port_link(page, *activity.port, {device.name, number});
  add_port_signals(page, activity, device.name, number, fresh);
  const auto add_combined = [&](Metric metric, const analysis::CombinedCount& count) {
    if (count.lifetime) page.add(metric, {device.name, number}, once ? *count.lifetime : count.since_start);
  };
  add_combined(Metric::PortRecoveryEvents, activity.recovery_events);
  add_combined(Metric::PortLinkErrors, activity.link_errors);
}

}  // namespace rdmatop::exporters
