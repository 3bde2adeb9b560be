#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "core/device_filter.hpp"
#include "core/source.hpp"

namespace rdmatop::collector {

/// What only verbs can tell about a device.
struct VerbsFacts {
  std::map<ResourceKind, std::uint64_t> limits;
  std::map<int, std::uint64_t> active_mtu_by_port;
  SizeLimits sizes;
};

class Tracer;

/// Work that touches a device, which the collector itself never does. Each is optional, and runs on a thread of
/// its own that may outlive the sampler, so it must own what it captures.
struct SamplerJobs {
  std::function<Result<VerbsFacts>(const std::string& device)> query_verbs;
  /// Creates the smallest QP, and destroys it.
  std::function<void(const std::string& device)> try_qp_creation;
  /// Gets the device without resources. Called for one device at a time, every `routing_period`.
  std::function<RoutingState(const Device&)> read_routing;
  Duration routing_period = 5min;
  /// Reads these parts of a cable from the registers of the ConnectX at a PCI address, or says in it why not.
  std::function<void(const std::string& pci, const std::set<CablePart>&, Cable&)> read_link_registers;
  bool registers_of_any_tree = false;  ///< Also where sysfs is a copy, whose PCI addresses may be another host's.
  /// Asks the neighbour of an InfiniBand port for its name and counters, or says in the cable why not.
  std::function<void(const Device&, const Port&, Cable&)> query_far_end;
  /// A port's cables as the service last recorded them. Asked for a link that was down before the first reading.
  std::function<std::vector<Cable>(const Device&, const Port&)> recorded_cables;
  std::shared_ptr<const std::map<std::uint64_t, FarEnd>> topology;  ///< By the GUID of our port.
  /// The sampler fills in the run's serial and time.
  std::function<ProbeRun(const ProbeRequest&)> run_probe;
  /// Where set, every device is probed this often.
  std::optional<Duration> probe_period;
  std::shared_ptr<Tracer> tracer;
  std::optional<Error> trace_error;  ///< Why there is no tracer, if one was asked for.
};

struct SamplerOptions {
  std::string sysfs_root = "/sys";
  DeviceFilter filter;
  Demand demand;
  SamplerJobs jobs;
  ReaderSet disabled;
};

/// Samples this host in the background, starting at once. The first Snapshot has every counter, and waits for an
/// exact QP list if that is demanded. A read that blocks costs only its own device, and destruction does not wait
/// for it.
std::unique_ptr<Source> start_sampler(SamplerOptions options);

}  // namespace rdmatop::collector
