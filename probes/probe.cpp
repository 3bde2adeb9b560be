#include "probes/probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <mutex>

#include "core/text.hpp"
#include "core/units.hpp"
#include "os/worker.hpp"
#include "probes/checks/bandwidth.hpp"
#include "probes/checks/path_run.hpp"
#include "probes/heartbeat.hpp"
#include "probes/path/pairing.hpp"
#include "probes/protocol/remote_endpoint.hpp"

namespace rdmatop::probes {
namespace {

constexpr std::uint32_t kFlowsToPeer = 4;
constexpr Duration kWatchTick = 100ms;
constexpr Duration kTimeToCleanUp = 5s;
/// WatchedRun decides when a probe is stuck.
constexpr Duration kNoWorkerTimeout = std::chrono::hours(24);

/// A peer's answer can take a whole timeout, and must time out before this process counts as stuck.
Duration answer_time(const ProbeOptions& options) { return 2 * options.timeout + 2s; }
Duration stuck_time(const ProbeOptions& options) { return answer_time(options) + options.timeout + 1s; }

std::atomic<int> abandoned_runs{0};

Error probe_interrupted() { return {.message = "interrupted before the probe was complete"}; }

PortSelection near_selection(const ProbeOptions& options) {
  return {options.filter, options.nccl.hca, options.port, options.roles};
}

PortSelection local_far_selection(const ProbeOptions& options) {
  if (options.far_devices.empty()) return near_selection(options);
  return {.filter = {options.far_devices, options.filter.exclude}, .roles = options.roles};
}

/// The probe runs on a worker thread while the caller's thread watches it. Verbs calls cannot be interrupted, so this
/// is the only way to give them a deadline.
class WatchedRun {
 public:
  WatchedRun(ProbeOptions options, std::unique_ptr<Endpoint> far) : options_(std::move(options)), far_(std::move(far)) {
    checks_ = {options_.transports, options_.stress,   options_.nccl.service, options_.round_trips,
               options_.timeout,    options_.nccl.ece, options_.load};
    if (checks_.transports.empty()) {
      for (const Transport transport : all_of_enum<Transport>()) checks_.transports.push_back(transport);
    }
    report_.settings = options_.nccl.given;
    report_.matrix = options_.all_pairs || options_.peer;
  }

  ~WatchedRun() {
    if (abandoned_) --abandoned_runs;
  }

  Status work() {
    const HeartbeatScope beats([this] { beat_.store(true, std::memory_order_relaxed); });
    try {
      outcome_ = probe_all();
    } catch (const std::exception& exception) {
      outcome_ = Error{exception.what()}.within("internal error");
    }
    far_.reset();
    return outcome_;
  }

  Result<ProbeReport> watch(const Worker& worker) {
    // Time is counted in ticks, so that a process that was suspended does not report a stuck device.
    Duration stopping{};
    for (worker.wait(mono_now() + kWatchTick); worker.busy(); worker.wait(mono_now() + kWatchTick)) {
      const std::lock_guard lock(mutex_);
      if (options_.progress && !report_.paths.empty()) options_.progress(describe_progress());
      if (options_.stop.raised()) stopping += kWatchTick;
      silence_ = beat_.exchange(false) ? Duration{} : silence_ + kWatchTick;
      if (silence_ > stuck_time(options_) || stopping > kTimeToCleanUp) return abandon();
    }
    TRY(outcome_);
    return report_;
  }

 private:
  template <class Change>
  void update(Change change) {
    const std::lock_guard lock(mutex_);
    heartbeat();
    change();
  }

  std::string describe_progress() const {
    const ProbedPath& path = report_.paths[current_];
    return fmt::format("probing {} to {} ({} of {}): {} {}", path.from.label(), path.to.label(), current_ + 1, planned_,
                       name_of(transport_), check_);
  }

  Result<ProbeReport> abandon() {
    abandoned_ = true;
    ++abandoned_runs;
    if (options_.stop.raised()) return probe_interrupted();
    const std::string detail = fmt::format("a verbs call has not returned for {}: a driver or its firmware is stuck",
                                           format_duration(stuck_time(options_)));
    if (!opening_.empty()) {
      return Error{detail, "see dmesg, and probe the others with --exclude " + shell_quote(opening_)}.within(opening_);
    }
    if (report_.paths.empty()) return Error{detail, "see dmesg, and leave that device out with --exclude"};
    ProbedPath& path = report_.paths[current_];
    const Fault stuck = seen_ ? seen_->because(ProbeFailure::DeviceStuck, "since then " + detail)
                              : Fault{ProbeFailure::DeviceStuck, check_, detail};
    path.results.push_back(result_on(path.from, path.to, transport_, check_, stuck));
    path.results.back().detail = stuck.detail;  // Either end may be stuck, so name neither.
    note_paths_left();
    return report_;
  }

  void note_paths_left() {
    const std::size_t left = planned_ - report_.paths.size();
    if (left > 0) report_.skipped.push_back(fmt::format("the probe ended before {}", count_of(left, "more path")));
  }

  Result<std::vector<PortInfo>> far_ports(const std::vector<PortInfo>& near) {
    if (!options_.peer && options_.far_devices.empty()) return near;
    Checked<PortList> listed = far_->ask(ListPorts{options_.nccl.gid});
    if (!listed)
      return Error{listed.error().detail, "", listed.error().failure == ProbeFailure::PeerLost ? ECONNRESET : 0};
    std::vector<PortInfo> ports;
    std::vector<std::string> offered;
    for (PortInfo port : listed->ports) {
      offered.push_back(port.device);
      if (options_.peer) port.host = options_.peer->address.host;
      if (std::ranges::count(options_.far_devices, port.device) > 0) port.unused = false;
      if (DeviceFilter{options_.far_devices}.admits(port.device)) ports.push_back(std::move(port));
    }
    if (!ports.empty()) return ports;
    return Error{"the other end offers no such device", "it has " + (offered.empty() ? "none" : join(offered, ", "))};
  }

  Result<PathPlan> plan() {
    const auto opening = [this](const std::string& device) { update([&] { opening_ = device; }); };
    const std::vector<PortInfo> near = list_ports(near_selection(options_), options_.nccl.gid, opening);
    opening("");
    if (near.empty()) return explain_no_port(near_selection(options_));
    const std::vector<PortInfo> far = TRY(far_ports(near));
    const bool each_with_each = options_.all_pairs || !options_.far_devices.empty();
    return plan_paths(near, far, each_with_each ? Pairing::AllPairs : Pairing::Rails, !options_.filter.include.empty());
  }

  Status probe_all() {
    LocalEndpoint near({.selection = near_selection(options_), .sizes = options_.sizes, .stop = options_.stop});
    const PathPlan planned = TRY(plan());
    update([&] {
      report_.skipped = near_selection(options_).skipped_by_role();
      report_.skipped.insert(report_.skipped.end(), planned.skipped.begin(), planned.skipped.end());
      planned_ = planned.pairs.size();
    });
    for (const PortPair& pair : planned.pairs) {
      if (abandoned_ || !probe_pair(near, pair)) break;
    }
    if (report_.paths.size() == planned_) compare_bandwidths(near, planned.pairs);
    if (options_.stop.raised()) return probe_interrupted();
    update([&] {
      note_paths_left();
      report_.complete = report_.paths.size() == planned_;
    });
    return {};
  }

  Path path_of(LocalEndpoint& near, const PortPair& pair) {
    const std::uint32_t flows = options_.flows.value_or(options_.peer ? kFlowsToPeer : 1);
    return {near, *far_, pair.from, pair.to, flows, checks_, options_.stop};
  }

  /// Only this thread changes the report, so it may read it without the lock.
  void compare_bandwidths(LocalEndpoint& near, const std::vector<PortPair>& pairs) {
    std::vector<PathBandwidth> measured;
    measured.reserve(pairs.size());
    for (std::size_t i = 0; i < pairs.size(); ++i) measured.push_back(bandwidth_of(pairs[i], report_.paths[i]));
    for (std::size_t i = 0; i < pairs.size() && !abandoned_; ++i) {
      const std::optional<std::size_t> faster = find_much_faster_path(measured, i);
      if (!faster) continue;
      update([&] {
        current_ = i;
        transport_ = Transport::Rc;
        check_ = kBandwidthCheck;
        seen_.reset();
      });
      const std::optional<Fault> slow = confirm_slower(path_of(near, pairs[i]), path_of(near, pairs[*faster]));
      if (slow) update([&] { fail_bandwidth_check(report_.paths[i], *slow); });
    }
  }

  Checked<> probe_pair(LocalEndpoint& near, const PortPair& pair) {
    const Path path = path_of(near, pair);
    const ProbePort& from = pair.from;
    const ProbePort& to = pair.to;
    update([&] {
      current_ = report_.paths.size();
      report_.paths.push_back({from, to, path.mtu(), path.flows, pair.same_rail});
    });
    const PathObserver observer{
        [this](Transport transport, std::string_view check) {
          update([&] {
            transport_ = transport;
            check_ = check;
            seen_.reset();
          });
        },
        [this](const Fault& seen) { update([&] { seen_ = seen; }); },
        [this](ProbeResult result) { update([&] { report_.paths.back().results.push_back(std::move(result)); }); }};
    if (!options_.watch_counters) return check_path(path, observer);
    const CounterWatch counters(path);
    TRY(check_path(path, observer));
    const std::vector<CounterChange> changes = counters.changes();
    bool passed = false;
    update([&] {
      report_.paths.back().counter_changes = changes;
      passed = report_.paths.back().status() == ProbeStatus::Pass;
    });
    if (const auto loss = passed ? find_hidden_loss(path, changes) : std::nullopt) observer.finished(*loss);
    return Done{};
  }

  const ProbeOptions options_;
  CheckOptions checks_;
  std::unique_ptr<Endpoint> far_;

  std::mutex mutex_;
  ProbeReport report_;
  std::string opening_;  ///< The device whose ports are being listed.
  std::size_t planned_ = 0;
  std::size_t current_ = 0;  ///< In report_.paths.
  Transport transport_ = Transport::Rc;
  std::string check_ = "port";
  std::optional<Fault> seen_;
  Duration silence_{};
  std::atomic<bool> beat_ = false;
  std::atomic<bool> abandoned_ = false;
  Status outcome_;
};

Result<std::unique_ptr<Endpoint>> reach_far_end(const ProbeOptions& options) {
  if (!options.peer) {
    TRY(require_device(local_far_selection(options)));
    return {std::make_unique<LocalEndpoint>(
        EndpointOptions{.selection = local_far_selection(options), .stop = options.stop})};
  }
  Channel channel =
      TRY(connect_to_listener(options.peer->address, options.peer->token, options.peer->wait, options.stop));
  return {std::make_unique<RemoteEndpoint>(std::move(channel), answer_time(options))};
}

}  // namespace

Status require_no_stuck_probe() {
  if (abandoned_runs > 0) return Error{"an earlier probe is still stuck in a driver", "see dmesg", EDEADLK};
  return {};
}

Result<ProbeReport> run_probe(const ProbeOptions& options) {
  TRY(require_no_stuck_probe());
  TRY(require_device(near_selection(options)));
  const auto run = std::make_shared<WatchedRun>(options, TRY(reach_far_end(options)));
  const MonoTime start = mono_now();
  Worker worker("probe", "", kNoWorkerTimeout);
  if (!worker.start([run](Heartbeat& /*heartbeat*/) { return run->work(); })) return Error{worker.status().error};
  ProbeReport report = TRY(run->watch(worker));
  report.took = mono_now() - start;
  return report;
}

std::optional<ProbeFailure> failure_of(const Error& error) {
  switch (error.errno_value) {
    case EHOSTUNREACH: return ProbeFailure::PeerUnreachable;
    case EKEYREJECTED: return ProbeFailure::PeerRefused;
    case EPROTONOSUPPORT: return ProbeFailure::VersionMismatch;
    case ECONNRESET: return ProbeFailure::PeerLost;
    case EDEADLK: return ProbeFailure::DeviceStuck;
    default: return std::nullopt;
  }
}

}  // namespace rdmatop::probes
