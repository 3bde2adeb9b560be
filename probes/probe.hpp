#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/result.hpp"
#include "os/stop_flag.hpp"
#include "probes/path/ports.hpp"
#include "probes/peer/client.hpp"
#include "probes/probe_report.hpp"
#include "probes/transports.hpp"

namespace rdmatop::probes {

struct Peer {
  Address address;
  std::string token;
  Duration wait{};  ///< For the listener to come up.
};

struct ProbeOptions {
  DeviceFilter filter;
  std::optional<int> port;
  PortRoles roles;  ///< Of this host's ports.
  /// The far end is this peer, or else this host.
  std::optional<Peer> peer;
  /// Probes every near port against these devices of the far end. Without any, against its own rail.
  std::vector<std::string> far_devices;
  bool all_pairs = false;

  PathSettings nccl;
  std::vector<Transport> transports;  ///< Empty for all.
  bool stress = false;
  bool load = false;                   ///< Of what `stress` adds, only the second of full load.
  QueueSizes sizes;                    ///< Of the near end's QPs.
  std::optional<std::uint32_t> flows;  ///< Unset: one on this host, several to a peer.
  std::uint32_t round_trips = 200;
  Duration timeout = 5s;
  bool watch_counters = true;

  StopFlag stop;
  std::function<void(const std::string&)> progress;
};

/// An Error means that nothing was probed, or that the probe was stopped; a failed check is part of the report.
/// A call that hangs in a driver ends the probe with a failed check. Its thread is abandoned, and further probes are
/// refused until it returns.
Result<ProbeReport> run_probe(const ProbeOptions& options);
/// Fails while a call of an earlier probe has not returned.
Status require_no_stuck_probe();
/// The id for an Error of run_probe. Nothing for a busy listener, or for a local problem other than a stuck driver.
std::optional<ProbeFailure> failure_of(const Error& error);

}  // namespace rdmatop::probes
