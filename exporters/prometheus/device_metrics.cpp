#include <algorithm>

#include "exporters/prometheus/sections.hpp"

namespace rdmatop::exporters {
namespace {

std::string_view function_label(const Device& device) {
  if (device.management_only) return "management";
  if (!device.pci) return "";
  if (device.pci->sub_function) return "sub_function";
  return device.pci->virtual_function ? "virtual" : "physical";
}

void add_resource_metrics(Families& page, const analysis::DeviceActivity& activity) {
  const Device& device = *activity.device;
  for (const ResourceKind kind : all_of_enum<ResourceKind>()) {
    const LabelValues labels = {device.name, name_of(kind)};
    page.add(Metric::ResourceUsed, labels, device.resources[kind].used);
    page.add(Metric::ResourceLimit, labels, device.resources[kind].limit);
    page.add(Metric::ResourcePeak, labels, activity.recent_peak[static_cast<std::size_t>(kind)]);
  }
}

/// The fullest limit is not always reached first, so the share and the time left are each the worst of their kind.
void add_limit_metrics(Families& page, const analysis::DeviceActivity& activity) {
  for (const analysis::LimitKind kind : all_of_enum<analysis::LimitKind>()) {
    std::optional<double> share;
    std::optional<double> seconds_left;
    for (const analysis::Limit& limit : activity.limits) {
      if (limit.kind != kind) continue;
      share = std::max(share.value_or(0), limit.share());
      if (!limit.time_left) continue;
      const double seconds = to_seconds(*limit.time_left);
      seconds_left = std::min(seconds_left.value_or(seconds), seconds);
    }
    page.add(Metric::LimitUsed, {activity.device->name, name_of(kind)}, share);
    page.add(Metric::LimitTimeLeft, {activity.device->name, name_of(kind)}, seconds_left);
  }
}

std::optional<std::uint64_t> refused_qp_creations(const analysis::DeviceActivity& activity) {
  for (const analysis::CounterTrend& counter : activity.counters) {
    if (counter.match.spec != nullptr && counter.match.spec->signal == Signal::QpCreateErrors)
      return counter.trend.total;
  }
  for (const analysis::PortActivity& port : activity.ports) {
    if (const auto total = port[Signal::QpCreateErrors].total) return total;
  }
  return activity.device->firmware.create_qp_failures;
}

}  // namespace

Freshness Freshness::of(const Snapshot& snapshot, const Device& device) {
  if (!device.stale) return {};
  const auto works = [&](std::string_view reader) {
    return std::any_of(snapshot.readers.begin(), snapshot.readers.end(), [&](const ReaderStatus& status) {
      return status.ok && status.reader == reader && status.device == device.name;
    });
  };
  if (!works("ports")) return {false, false, false};
  return {true, works("netdev"), works("resources")};
}

void add_device_identity(Families& page, const Device& device) {
  const PciFunction pci = device.pci.value_or(PciFunction{});
  page.add(Metric::DeviceInfo,
           {device.name, device.driver, device.firmware_version, device.board_id, device.hca_type, device.node_guid,
            pci.address, pci.parent_address, function_label(device), number_label(pci.numa_node)},
           1);
  page.add(Metric::DeviceStale, {device.name}, device.stale);
}

void add_capacity_metrics(Families& page, const analysis::DeviceActivity& activity) {
  const Device& device = *activity.device;
  add_resource_metrics(page, activity);
  add_limit_metrics(page, activity);
  page.add(Metric::QpCreateErrors, {device.name}, refused_qp_creations(activity));
  page.add(Metric::QpsAtRefusal, {device.name}, device.firmware.refused_at_qps);
  page.add(Metric::DevxQps, {device.name}, device.firmware.devx_qps);
  page.add(Metric::FirmwarePages, {device.name}, device.firmware.pages);
  page.add(Metric::FirmwarePageErrors, {device.name}, device.firmware.page_allocation_failures);
}

void add_opt_in_device_metrics(Families& page, const Device& device, MonoTime now) {
  if (const auto& table = device.qp_table) {
    for (const QpCount& count : table->counts) {
      page.add(Metric::Qps, {device.name, name_of(count.type), name_of(count.state)}, count.count);
    }
    page.add(Metric::SweepCoverage, {device.name}, table->coverage);
    if (!table->qps.empty())
      page.add(Metric::SweepAge, {device.name}, std::max(0.0, to_seconds(now - table->oldest_read_at)));
  }
  if (const auto& routing = device.routing) {
    page.add(Metric::AdaptiveRouting, {device.name, name_of(routing->adaptive_routing)}, 1);
    for (const auto& [field, value] : routing->fields) page.add(Metric::RegisterField, {device.name, field}, value);
  }
}

}  // namespace rdmatop::exporters
