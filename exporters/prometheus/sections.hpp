#pragma once

#include <cstddef>
#include <set>
#include <string>

#include "analysis/assessment.hpp"
#include "exporters/prometheus/families.hpp"

/// The parts of a page that follow from one Assessment alone. One file for each.
namespace rdmatop::exporters {

/// Which of a device's readings are current. Old ones would look like an active link without errors, so they are
/// left out. A hung ethtool or a stuck process does not affect the port's own counters.
struct Freshness {
  bool ports = true;
  bool netdev = true;
  bool resources = true;

  static Freshness of(const Snapshot& snapshot, const Device& device);
  bool covers(const Counter& counter) const { return is_of_interface(counter) ? netdev : ports; }
  static bool is_of_interface(const Counter& counter) {
    return counter.group == CounterGroup::Ethtool || counter.group == CounterGroup::Netdev;
  }
};

/// The host, its findings and the status of each source.
void add_host_metrics(Families& page, const analysis::Assessment& assessment);
void add_source_status(Families& page, const ReaderStatus& status);

void add_device_identity(Families& page, const Device& device);
/// Resources, limits and failed QP creations.
void add_capacity_metrics(Families& page, const analysis::DeviceActivity& activity);
/// What --qp-budget and --registers add.
void add_opt_in_device_metrics(Families& page, const Device& device, MonoTime now);

/// `once` is MetricsOptions::once.
void add_port_metrics(Families& page, const Device& device, const analysis::PortActivity& activity, Freshness fresh,
                      bool once);

/// Cables, modules and the PCIe path.
void add_link_metrics(Families& page, const analysis::DeviceActivity& activity);

/// The `top` largest owners and jobs, and the sum of the rest. `named_jobs` are those whose names the page has.
void add_owner_metrics(Families& page, const Device& device, std::size_t top, std::set<std::string>& named_jobs);

/// At most `room` series. Counters that no vendor-neutral metric repeats are kept first.
void add_raw_metrics(Families& page, const analysis::DeviceActivity& activity, Freshness fresh, std::size_t room);

/// The node_infiniband_* families of node_exporter.
void add_node_exporter_metrics(Families& page, const Device& device, Freshness fresh);

}  // namespace rdmatop::exporters
