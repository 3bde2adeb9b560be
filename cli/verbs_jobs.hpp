#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "collector/sampler.hpp"

/// The sampler's jobs that go through libibverbs.
namespace rdmatop::cli {

Result<collector::VerbsFacts> query_verbs(const std::string& device);

/// Only what the ports' roles and the devices' PCI functions need. Empty if this host cannot be read.
/// With `far_end_jobs` it also waits a few seconds for the switch ports, and reads the counters, which tell a port
/// that has failed from one that was never used.
SnapshotPtr take_brief_snapshot(const DeviceFilter& filter,
                                const std::optional<collector::SamplerJobs>& far_end_jobs = {});

/// Hosts that run `rdmatop probe listen`.
struct ProbePeers {
  std::vector<std::string> addresses;  ///< HOST[:PORT]
  std::string token;
};

/// Refuses an address that is not HOST[:PORT]. Does not resolve the name.
Status check_peer_address(const std::string& address);

/// The default probe, which is safe to run next to a job: loopback on each admitted port, then each rail to each peer.
/// A peer that cannot be probed gives a failed result with the check "peer".
/// The job owns what it needs, and may run on any thread.
std::function<ProbeRun(const ProbeRequest&)> probe_job(DeviceFilter filter, ProbePeers peers = {});

inline constexpr const char* kTokenFileHelp =
    "The file that holds the token shared with the other end, - for stdin (default: $RDMATOP_PROBE_TOKEN)";
/// The token in `token_file`, or without one in RDMATOP_PROBE_TOKEN. A missing token is an error.
Result<std::string> read_probe_token(const std::optional<std::string>& token_file);

}  // namespace rdmatop::cli
