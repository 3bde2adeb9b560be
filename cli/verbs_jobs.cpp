#include "cli/verbs_jobs.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "catalog/next_steps.hpp"
#include "catalog/port_roles.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "probes/advice.hpp"
#include "probes/device_limits.hpp"
#include "probes/probe.hpp"

namespace rdmatop::cli {
namespace {

void add_probe_results(ProbeRun& run, const ProbeReport& report) {
  for (const ProbedPath& path : report.paths)
    run.results.insert(run.results.end(), path.results.begin(), path.results.end());
}

bool is_stuck(const ProbeRun& run, const ProbePort& port) {
  return std::any_of(run.results.begin(), run.results.end(), [&](const ProbeResult& result) {
    return result.device == port.device && result.cause == name_of(ProbeFailure::DeviceStuck);
  });
}

/// A failed result for each port that was probed in loopback, or the run's error if the problem has no id.
void add_peer_failure(ProbeRun& run, const ProbeReport& loopback, const std::string& host, const Error& error) {
  const std::optional<ProbeFailure> failure = probes::failure_of(error);
  if (!failure) {
    run.error = error.message;
    return;
  }
  const ProbePort peer{.host = host};
  for (const ProbedPath& path : loopback.paths) {
    const bool local = failure == ProbeFailure::DeviceStuck;
    if (local && !is_stuck(run, path.from)) continue;
    const std::vector<LikelyCause> causes =
        probes::causes_of(*failure, local ? path.from : peer, local ? peer : path.from, error.message);
    run.results.push_back({.check = "peer",
                           .status = ProbeStatus::Fail,
                           .device = path.from.device,
                           .port = path.from.port,
                           .peer_host = host,
                           .cause = std::string(name_of(*failure)),
                           .detail = error.message,
                           .next = next_steps(causes),
                           .causes = causes});
  }
}

Status probe_into(ProbeRun& run, const DeviceFilter& filter, const ProbePeers& peers, const ProbeRequest& request) {
  // The sampler reads the counters anyway.
  probes::ProbeOptions options{.filter = filter, .port = request.port, .watch_counters = false};
  if (!request.device.empty()) {
    if (!filter.admits(request.device)) return Error{request.device + " is excluded"};
    options.filter.include = {request.device};
  }
  options.nccl = TRY(probes::read_path_settings({}, std::nullopt));
  // Reading a stuck device again would leave one more thread behind each time.
  TRY(probes::require_no_stuck_probe());
  options.roles = probes::roles_in(*take_brief_snapshot(options.filter));
  const ProbeReport loopback = TRY(probes::run_probe(options));
  if (request.device.empty() && !loopback.skipped.empty()) {
    static std::once_flag told;
    std::call_once(told, note, "not probed: " + join(loopback.skipped, "; "));
  }
  add_probe_results(run, loopback);
  for (const std::string& address : peers.addresses) {
    options.peer = {TRY(probes::parse_address(address, kDefaultProbePort)), peers.token};
    if (const Result<ProbeReport> report = probes::run_probe(options)) {
      add_probe_results(run, *report);
    } else {
      add_peer_failure(run, loopback, options.peer->address.host, report.error());
    }
  }
  return {};
}

}  // namespace

Result<collector::VerbsFacts> query_verbs(const std::string& device) {
  probes::DeviceLimits limits = TRY(probes::query_device_limits(device));
  return collector::VerbsFacts{std::move(limits.most), std::move(limits.active_mtu_by_port), limits.sizes};
}

SnapshotPtr take_brief_snapshot(const DeviceFilter& filter, const std::optional<collector::SamplerJobs>& far_end_jobs) {
  constexpr Duration kWaitForFarEnds = 5s;
  collector::SamplerOptions options{.filter = filter};
  for (const Reader reader : all_of_enum<Reader>()) options.disabled.insert(reader);
  for (const Reader reader : {Reader::Netlink, Reader::Resources, Reader::Netdev}) options.disabled.erase(reader);
  if (far_end_jobs) {
    for (const Reader reader : {Reader::Counters, Reader::Links, Reader::Lldp, Reader::Mad})
      options.disabled.erase(reader);
    options.demand = {.interval = 200ms, .cable_period = 1h};
    options.jobs = *far_end_jobs;
  }
  const std::unique_ptr<Source> source = collector::start_sampler(std::move(options));
  SnapshotPtr snapshot = source->next(1min);
  const MonoTime end = mono_now() + kWaitForFarEnds;
  while (far_end_jobs && snapshot && !all_cables_read(*snapshot) && mono_now() < end) {
    if (SnapshotPtr later = source->next(200ms)) snapshot = std::move(later);
  }
  return snapshot ? snapshot : std::make_shared<Snapshot>();
}

Status check_peer_address(const std::string& address) {
  TRY(probes::parse_address(address, kDefaultProbePort));
  return {};
}

std::function<ProbeRun(const ProbeRequest&)> probe_job(DeviceFilter filter, ProbePeers peers) {
  return [filter = std::move(filter), peers = std::move(peers)](const ProbeRequest& request) {
    ProbeRun run;
    if (const Status probed = probe_into(run, filter, peers, request); !probed) run.error = probed.error().message;
    return run;
  };
}

Result<std::string> read_probe_token(const std::optional<std::string>& token_file) {
  constexpr const char* kHint =
      "give both ends the same secret, in RDMATOP_PROBE_TOKEN or with --token-file FILE; "
      "'openssl rand -hex 16' makes one";
  if (token_file) {
    const Result<std::string> token = read_secret_file(*token_file);
    return token ? token : token.error().within("cannot read the token").with_hint(kHint);
  }
  std::string token(trim(without_bom(environment("RDMATOP_PROBE_TOKEN"))));
  if (token.empty()) return Error{"a probe between hosts needs a shared token", kHint};
  return token;
}

}  // namespace rdmatop::cli
