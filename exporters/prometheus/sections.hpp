#pragma once

#include <cstddef>

#include "analysis/assessment.hpp"
#include "exporters/prometheus/families.hpp"

/// The parts of a page that follow from one Assessment alone. One file for each.
namespace rdmatop::exporters {

/// The host, its findings and how each source fared.
void add_host_metrics(Families& page, const analysis::Assessment& assessment);
void add_source_status(Families& page, const ReaderStatus& status);

/// What a device is and, unless it is stale, its resources and ceilings.
void add_device_metrics(Families& page, const analysis::DeviceActivity& activity);
/// What --qp-budget and --registers add.
void add_opt_in_device_metrics(Families& page, const Device& device, MonoTime now);

void add_port_metrics(Families& page, const Device& device, const analysis::PortActivity& activity);

/// The `top` largest owners and jobs, and the sum of the rest.
void add_owner_metrics(Families& page, const Device& device, std::size_t top);

/// At most `room` series. Those that no signal stands for come first.
void add_raw_metrics(Families& page, const analysis::DeviceActivity& activity, std::size_t room);

/// The node_infiniband_* families of node_exporter.
void add_node_exporter_metrics(Families& page, const Device& device);

}  // namespace rdmatop::exporters
