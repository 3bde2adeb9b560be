#include "collector/trace/tracer.hpp"

#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <mutex>
#include <system_error>

#include "collector/bpf/programs.hpp"
#include "collector/cadence.hpp"
#include "collector/trace/record_names.hpp"
#include "os/files.hpp"
#include "os/worker.hpp"

namespace rdmatop::collector {
namespace {

// Our choices. Failures wake the reader, but a process that fails in a loop must not keep it awake.
constexpr Duration kReadPeriod = 100ms, kPauseAfterWaking = 10ms, kUpkeepPeriod = 1s;
constexpr Duration kLongestWaitForReader = 5s;
/// A QP that is going to send leaves RTR at once.
constexpr Duration kTimeToReachRts = 500ms;
constexpr std::size_t kMaxEventsQueued = 250'000;

}  // namespace

struct Tracer::Shared {
  Shared(std::unique_ptr<BpfPrograms> loaded, TraceOptions options)
      : programs(std::move(loaded)),
        names(options.sysfs_root, options.filter, options.disabled),
        every_device(options.filter.admits_all()),
        state(std::move(options.addresses), ::getpagesize(),
              options.queued != QueuedEvents::None ? [this](const TraceEvent& event) { enqueue(event); }
                                                   : TraceState::EventHandler(),
              options.queued == QueuedEvents::All),
        kprobes(programs->follow_modules()) {}

  void enqueue(const TraceEvent& event) {
    if (event.kind == TraceEventKind::QpEvent && event.device.empty() && !every_device) return;
    if (queue.size() < kMaxEventsQueued) return queue.push_back(event);
    if (queue.size() == kMaxEventsQueued)
      queue.push_back({.at = event.at, .kind = TraceEventKind::EventsLost, .count = 0});
    queue.back().count += event.kind == TraceEventKind::EventsLost ? event.count : 1;
  }

  /// True if older records may be waiting. Names are looked up without the lock, since that reads files.
  bool read_batch() {
    const std::vector<trace_record> records = programs->read();
    const WallTime boot = wall_now() - mono_now().time_since_epoch();
    for (const trace_record& record : records) {
      const std::optional<NamedRecord> named = names.name(record, boot);
      const std::lock_guard lock(mutex);
      if (named) state.apply(*named);
    }
    const std::lock_guard lock(mutex);
    last_batch_at = mono_now();
    return !records.empty() && !stopping && MonoTime(Duration(records.back().time_ns)) < reading_since;
  }

  void keep_up() {
    names.forget_what_may_change();
    Status attached = programs->follow_modules();
    const std::lock_guard lock(mutex);
    kprobes = std::move(attached);
    // The close of an older QP's file cannot be matched with it, and without kprobes no close is seen. A process's
    // last records may still be unread when it is first found gone.
    const std::set<int> gone_before = std::exchange(gone, {});
    for (auto& [name, device] : state.devices()) {
      for (const int pid : device.qps.pids()) {
        if (::kill(pid, 0) == 0 || errno != ESRCH) continue;
        gone.insert(pid);
        if (gone_before.contains(pid)) device.qps.remove_owner(pid);
      }
    }
  }

  /// Until the calls that have returned by now have been applied. False if that stalls, or at `deadline`.
  bool wait_for_reader(std::unique_lock<std::mutex>& lock, MonoTime deadline) {
    const MonoTime asked_at = mono_now();
    while (read_up_to < asked_at) {
      const MonoTime give_up_at = std::min(deadline, std::max(asked_at, last_batch_at) + kLongestWaitForReader);
      if (mono_now() >= give_up_at) return false;
      progress.wait_until(lock, give_up_at);
    }
    return true;
  }

  void run() {
    Cadence upkeep;
    for (std::unique_lock lock(mutex); !stopping;) {
      reading_since = mono_now();
      lock.unlock();
      while (read_batch()) {
      }
      if (upkeep.due(kUpkeepPeriod)) keep_up();
      const std::uint64_t lost = programs->lost();
      lock.lock();
      state.count_lost(lost, wall_now());
      state.report_connections(wall_now() - (mono_now() - reading_since) - kTimeToReachRts);
      read_up_to = reading_since;
      progress.notify_all();
      lock.unlock();
      std::this_thread::sleep_for(kPauseAfterWaking);
      programs->wait(kReadPeriod - kPauseAfterWaking);
      lock.lock();
    }
  }

  const std::unique_ptr<BpfPrograms> programs;
  RecordNames names;  ///< Only the tracer's thread uses it.
  const bool every_device;

  std::mutex mutex;
  std::condition_variable progress;
  TraceState state;
  Status kprobes;
  std::vector<TraceEvent> queue;
  std::set<int> gone;
  MonoTime reading_since, read_up_to, last_batch_at = mono_now();
  bool stopping = false;
};

Result<std::shared_ptr<Tracer>> Tracer::start(TraceOptions options) {
  auto shared = std::make_shared<Shared>(TRY(BpfPrograms::load()), std::move(options));
  try {
    return std::make_shared<Tracer>(std::move(shared));
  } catch (const std::system_error&) {
    return Error{kCannotStartThread};
  }
}

Tracer::Tracer(std::shared_ptr<Shared> shared)
    : shared_(std::move(shared)), thread_(background_thread([shared = shared_] { shared->run(); })) {}

Tracer::~Tracer() {
  const std::lock_guard lock(shared_->mutex);
  shared_->stopping = true;
  thread_.detach();  // It may be reading from a process that hangs.
}

Status Tracer::status() const {
  const std::lock_guard lock(shared_->mutex);
  if (mono_now() - shared_->last_batch_at > 2 * kLongestWaitForReader) return Error{"its events are not being read"};
  if (shared_->kprobes) return {};
  return shared_->kprobes.error().within("no QP or port events, firmware syndromes or peers of older QPs");
}

std::vector<TraceEvent> Tracer::take_events() {
  const std::lock_guard lock(shared_->mutex);
  return std::exchange(shared_->queue, {});
}

bool Tracer::catch_up() {
  std::unique_lock lock(shared_->mutex);
  const bool whole = shared_->wait_for_reader(lock, MonoTime::max());
  shared_->state.report_connections(WallTime::max());
  return whole;
}

void Tracer::describe(const std::string& host, const Device& device) {
  const std::lock_guard lock(shared_->mutex);
  shared_->state.describe(host, device);
}

void Tracer::set_sizes(const std::string& device, const SizeLimits& sizes) {
  const std::lock_guard lock(shared_->mutex);
  shared_->state.device(device).facts.sizes = sizes;
}

void Tracer::add_results(Snapshot& snapshot, const Demand& demand) {
  const Status working = status();
  snapshot.readers.push_back({"trace", "", static_cast<bool>(working), working ? "" : working.error().message});
  const std::lock_guard lock(shared_->mutex);
  shared_->state.add_results(snapshot, std::max<Duration>(10s, demand.interval));
}

void Tracer::find_device(const std::string& device, const std::string& path) {
  std::unique_lock lock(shared_->mutex);
  if (shared_->state.device(device).address != 0) return;
  lock.unlock();
  const auto answer = shared_->programs->ask([&] { std::ignore = read_attribute(path + "/fw_ver"); });
  lock.lock();
  if (answer) shared_->state.device(device).address = answer->address;
}

bool Tracer::needs_listing(const std::string& device, std::uint64_t total) {
  const std::lock_guard lock(shared_->mutex);
  return shared_->state.device(device).qps.needs_listing(total);
}

std::vector<Qp> Tracer::merge(const std::string& device, const QpTable& listed) {
  std::unique_lock lock(shared_->mutex);
  // Otherwise a QP that the list lacks would be forgotten before its last records have been read.
  if (!shared_->wait_for_reader(lock, mono_now() + kLongestWaitForReader)) return {};
  return shared_->state.device(device).qps.merge(listed);
}

void Tracer::watch_query(const std::string& device, const std::function<std::optional<Qp>()>& query) {
  std::optional<Qp> qp;
  const auto answer = shared_->programs->ask([&] { qp = query(); });
  const std::lock_guard lock(shared_->mutex);
  if (answer && qp) shared_->state.add_answer(device, *qp, *answer);
}

}  // namespace rdmatop::collector
