#include "diagnosis/recorded_evidence.hpp"

#include <algorithm>
#include <utility>

#include "catalog/signals.hpp"
#include "catalog/symptoms.hpp"

namespace rdmatop::diagnosis {
namespace {

/// Some counters are not read for every sample, so a signal has a time of its own.
std::optional<WallTime> time_of_reading(const analysis::PortActivity& port, Signal signal, const Snapshot& snapshot) {
  std::optional<MonoTime> newest;
  for (const analysis::CounterTrend& each : port.counters) {
    if (each.match.spec == nullptr || each.match.spec->signal != signal || !each.counter->value) continue;
    newest = std::max(newest,
                      std::optional(each.counter->read_at == MonoTime{} ? snapshot.taken_at : each.counter->read_at));
  }
  if (!newest) return {};
  // Rounded, so that the samples that repeat one reading agree on its time.
  return std::chrono::round<std::chrono::duration<std::int64_t, std::deci>>(snapshot.wall_time -
                                                                            (snapshot.taken_at - *newest));
}

/// The exporter reads the state of a quiet InfiniBand port only with its error counters, and repeats it in between.
struct StateReads {
  bool traffic_was_new = false;  ///< In the sample before. Then the port is not quiet.
  std::optional<WallTime> last;

  void add(const analysis::PortActivity& port, const Snapshot& snapshot) {
    const auto is_new = [&](Signal signal) {
      return snapshot.wall_time - time_of_reading(port, signal, snapshot).value_or(snapshot.wall_time) < 900ms;
    };
    const bool was_new = std::exchange(traffic_was_new, is_new(Signal::TxBytes));
    if (port.port->link_layer != LinkLayer::InfiniBand || !port.port->active() ||
        (traffic_was_new && (was_new || is_new(Signal::LinkDowns))))
      last = snapshot.wall_time;
  }
};
using StateReadsOfPorts = std::map<const PortReadings*, StateReads>;

void add_port_readings(const analysis::PortActivity& port, const Snapshot& snapshot, PortReadings& readings,
                       StateReadsOfPorts& state_reads) {
  StateReads& reads = state_reads[&readings];
  // It may have been down ever since it was last read.
  if (!port.port->active() && reads.last)
    readings.active.erase(readings.active.upper_bound(*reads.last), readings.active.end());
  reads.add(port, snapshot);
  if (port.port->state != PortState::Unknown) readings.active[snapshot.wall_time] = port.port->active() ? 1 : 0;
  for (const Signal signal : watched_signals()) {
    const auto time = time_of_reading(port, signal, snapshot);
    if (time && port[signal].total) readings.totals[signal][*time] = *port[signal].total;
  }
}

void add_traced_failures(const Trace& trace, HostHistory& history) {
  for (const TraceEvent& event : trace.recent) {
    if (!event.failure) continue;
    std::vector<TracedFailure>& known = history.devices[event.device].failures;
    const std::string process = event.process ? event.process->label_with_job() : "";
    // An event is in several samples, and a later one may know that the connection was made after all.
    std::erase_if(known,
                  [&](const TracedFailure& old) { return old.between.to == event.at && old.process == process; });
    known.push_back({{event.at, event.at}, *event.failure, process});
  }
}

void add_assessment(const analysis::Assessment& assessment, HostHistory& history, StateReadsOfPorts& state_reads) {
  const Snapshot& snapshot = *assessment.snapshot;
  history.samples.insert(snapshot.wall_time);
  for (const analysis::DeviceActivity& activity : assessment.devices) {
    // A stale device repeats its last values.
    if (activity.device->stale) continue;
    DeviceHistory& device = history.devices[activity.device->name];
    for (const analysis::PortActivity& port : activity.ports) {
      if (port.port->has_own_link()) add_port_readings(port, snapshot, device.ports[port.port->number], state_reads);
    }
    if (const auto qps = activity.device->resources[ResourceKind::Qp].used) device.qps[snapshot.wall_time] = *qps;
    const auto limit = std::ranges::find(activity.limits, analysis::LimitKind::Device, &analysis::Limit::kind);
    if (limit != activity.limits.end()) device.qp_limit = limit->max;
  }
  if (snapshot.trace) add_traced_failures(*snapshot.trace, history);
  for (const Finding& finding : assessment.findings) {
    if (finding.severity == Severity::Info) continue;
    const bool is_known = !finding.causes.empty() && finding.causes.front().confidence > Confidence::Low;
    const std::string_view cause = is_known ? finding.causes.front().id : "";
    history.devices[finding.device].findings[{finding.id, cause}].insert(snapshot.wall_time);
  }
}

Status add_recording(const HostRecording& source, const std::optional<TimeWindow>& window,
                     analysis::AnalyzerOptions options, HostHistory& history) {
  constexpr Duration kLongestWithoutATime = 1h;
  const std::shared_ptr<const Recording> recording = TRY(source.open(window));
  const Duration length = recording->time_at(recording->size() - 1) - recording->time_at(0);
  if (!window && length > kLongestWithoutATime)
    return Error{"the logs give no time, and the recording is longer than an hour", "give the time with --at"};
  if (length > 0s) options.window = std::min(options.window, length);
  options.hysteresis = false;
  analysis::Analyzer analyzer(options);
  StateReadsOfPorts state_reads;
  for (std::size_t index = 0; index < recording->size(); ++index) {
    const WallTime time = recording->time_at(index);
    if (window && (time < window->from || time > window->to)) continue;
    // A damaged sample leaves a gap.
    if (const auto snapshot = recording->at(index)) add_assessment(*analyzer.update(*snapshot), history, state_reads);
  }
  return {};
}

std::map<std::string, std::uint64_t> active_mtus(const Snapshot& snapshot) {
  std::map<std::string, std::uint64_t> mtus;
  for (const Device& device : snapshot.devices) {
    for (const Port& port : device.ports) {
      if (port.role != PortRole::Data || !port.active() || !port.active_mtu) continue;
      std::uint64_t& least = mtus.try_emplace(device.name, *port.active_mtu).first->second;
      least = std::min(least, *port.active_mtu);
    }
  }
  return mtus;
}

std::map<std::string, FarEnd> sole_far_ends(const Snapshot& snapshot) {
  std::map<std::string, FarEnd> ends;
  for (const Device& device : snapshot.devices) {
    std::vector<FarEnd> known;
    for (const Port& port : device.ports) {
      for (const Cable& cable : port.cables()) {
        if (cable.far_end) known.push_back(*cable.far_end);
      }
    }
    if (known.size() == 1) ends[device.name] = {.name = known.front().switch_name(), .port = known.front().port};
  }
  return ends;
}

class RecordedEvidence final : public EvidenceSource {
 public:
  RecordedEvidence(std::vector<HostRecording> recordings, const analysis::AnalyzerOptions& options,
                   std::function<void(const std::vector<Error>&)> on_unreadable)
      : recordings_(std::move(recordings)), options_(options), on_unreadable_(std::move(on_unreadable)) {}

  EvidenceKind kind() const override { return EvidenceKind::Recording; }

  std::optional<std::string> sole_host() const override {
    return by_host_.size() == 1 && unreadable_.empty() ? std::optional(by_host_.begin()->first) : std::nullopt;
  }

  Status add_addresses(const std::vector<std::string>& wanted, const std::optional<TimeWindow>& window,
                       AddressBook& book) override {
    const std::set<std::string> asked(wanted.begin(), wanted.end());
    std::vector<Error> errors;
    by_host_.clear();
    for (const HostRecording& recording : recordings_) {
      // A port that goes down loses its GIDs, so take a sample from before the failure.
      const auto sample = recording.sample_at(window ? window->from : WallTime());
      if (!sample) {
        errors.push_back(sample.error());
        unreadable_[std::string(short_host_name(recording.name))] = sample.error().message;
        continue;
      }
      const std::string host(short_host_name((*sample)->host.name));
      by_host_[host].push_back(&recording);
      add_addresses_of(host, **sample, asked, book);
    }
    if (by_host_.empty()) return errors.empty() ? Error{"there is no recording in the folder"} : errors.front();
    if (!errors.empty()) on_unreadable_(errors);
    return {};
  }

  Result<HostHistory> history_of(const std::string& host, const std::optional<TimeWindow>& window) override {
    HostHistory history;
    const auto unreadable = unreadable_.find(host);
    history.problem = unreadable == unreadable_.end() ? "no recording of it was given" : unreadable->second;
    for (const HostRecording* recording : recordings_of(host)) {
      const Status added = add_recording(*recording, window, options_, history);
      history.problem = added ? "" : added.error().message;
      if (!added && !added.error().hint.empty()) history.problem += "; " + added.error().hint;
    }
    return history;
  }

  Result<HostMtus> mtus_of(const std::set<std::string>& hosts, const TimeWindow& window) override {
    HostMtus mtus;
    for (const std::string& host : hosts) {
      if (const SnapshotPtr sample = last_sample(host, window)) mtus[host] = active_mtus(*sample);
    }
    return mtus;
  }

  Result<HostFarEnds> far_ends_of(const std::set<std::string>& hosts, const TimeWindow& window) override {
    HostFarEnds ends;
    for (const std::string& host : hosts) {
      if (const SnapshotPtr sample = last_sample(host, window)) ends[host] = sole_far_ends(*sample);
    }
    return ends;
  }

 private:
  SnapshotPtr last_sample(const std::string& host, const TimeWindow& window) const {
    SnapshotPtr last;
    for (const HostRecording* recording : recordings_of(host)) {
      const SnapshotPtr sample = recording->sample_at(window.to).value_or(nullptr);
      if (sample && sample->wall_time >= (last ? last->wall_time : window.from) && sample->wall_time <= window.to)
        last = sample;
    }
    return last;
  }

  void add_addresses_of(const std::string& host, const Snapshot& sample, const std::set<std::string>& asked,
                        AddressBook& book) {
    for (const Device& device : sample.devices) {
      for (const Port& port : device.ports) {
        if (port.lid.value_or(0) != 0)
          book.add(lid_address(*port.lid), host, device.name, AddressBook::Origin::Metrics);
        for (const GidEntry& entry : port.gids.value_or(std::vector<GidEntry>())) {
          const std::string address = entry.gid.address();
          const AddressOwner* named = asked.contains(address) ? book.find(address) : nullptr;
          if (named != nullptr) node_of_pod_[named->host] = host;
          book.add(address, host, device.name, AddressBook::Origin::Metrics);
        }
      }
    }
  }

  std::vector<const HostRecording*> recordings_of(const std::string& host) const {
    auto found = by_host_.find(host);
    if (const auto node = node_of_pod_.find(host); found == by_host_.end() && node != node_of_pod_.end())
      found = by_host_.find(node->second);
    return found == by_host_.end() ? std::vector<const HostRecording*>() : found->second;
  }

  std::vector<HostRecording> recordings_;
  analysis::AnalyzerOptions options_;
  std::function<void(const std::vector<Error>&)> on_unreadable_;
  std::map<std::string, std::vector<const HostRecording*>> by_host_;
  std::map<std::string, std::string> unreadable_;  ///< Why, by the host that its name suggests.
  /// The logs name a pod and the recording names its node. They are matched by a GID that both give.
  std::map<std::string, std::string> node_of_pod_;
};

}  // namespace

std::unique_ptr<EvidenceSource> recorded_evidence(std::vector<HostRecording> recordings,
                                                  const analysis::AnalyzerOptions& options,
                                                  std::function<void(const std::vector<Error>&)> on_unreadable) {
  return std::make_unique<RecordedEvidence>(std::move(recordings), options, std::move(on_unreadable));
}

}  // namespace rdmatop::diagnosis
