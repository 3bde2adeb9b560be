#include "os/worker.hpp"

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <system_error>
#include <utility>

#include "core/text.hpp"
#include "core/units.hpp"
#include "os/files.hpp"

namespace rdmatop {

struct Worker::Shared {
  std::mutex mutex;
  std::condition_variable changed;
  Job job;
  bool busy = false;
  bool closed = false;
  Heartbeat progress;
  ReaderStatus status;
  std::string stat_file;  ///< The thread's own in /proc, once it runs.

  /// A runnable thread is probably waiting for a CPU, not for its device, so it gets more time. It could also be
  /// spinning on a kernel lock, so that time is limited too.
  bool is_stuck(Duration timeout) const {
    constexpr int kTimeoutWhileRunnable = 8;
    const Duration silent = mono_now() - progress.last_beat();
    if (!busy || silent < timeout || stat_file.empty()) return false;
    return silent >= kTimeoutWhileRunnable * timeout || !contains(read_attribute(stat_file).value_or(""), ") R ");
  }
};

std::thread background_thread(std::function<void()> body) {
  struct BlockedSignals {
    sigset_t before{};
    BlockedSignals() {
      sigset_t all;
      ::sigfillset(&all);
      for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) ::sigdelset(&all, fault);
      ::pthread_sigmask(SIG_BLOCK, &all, &before);
    }
    ~BlockedSignals() { ::pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  } const blocked;
  return std::thread(std::move(body));
}

Worker::Worker(std::string reader, std::string device, Duration timeout)
    : shared_(std::make_shared<Shared>()), timeout_(timeout) {
  shared_->status = {std::move(reader), std::move(device)};
}

Worker::~Worker() {
  if (!used()) return;
  std::unique_lock lock(shared_->mutex);
  shared_->closed = true;
  const bool busy_now = shared_->busy;
  lock.unlock();
  shared_->changed.notify_all();
  if (busy_now) {
    thread_.detach();
  } else {
    thread_.join();
  }
}

void Worker::serve(const std::shared_ptr<Shared>& shared) {
  std::unique_lock lock(shared->mutex);
  shared->stat_file = "/proc/" + read_link("/proc/thread-self").value_or("") + "/stat";
  shared->progress.beat();
  while (true) {
    shared->changed.wait(lock, [&] { return shared->busy || shared->closed; });
    if (shared->closed) return;
    Job job = std::exchange(shared->job, nullptr);
    lock.unlock();
    const MonoTime started = mono_now();
    const Status result = job(shared->progress);
    job = nullptr;
    lock.lock();
    shared->status.ok = static_cast<bool>(result);
    shared->status.error = result ? "" : result.error().message;
    shared->status.took = mono_now() - started;
    if (result) shared->status.last_success = wall_now();
    shared->busy = false;
    shared->changed.notify_all();
  }
}

bool Worker::start(Job job) {
  {
    const std::lock_guard lock(shared_->mutex);
    if (shared_->busy) return false;
    try {
      if (!used()) thread_ = background_thread([shared = shared_] { serve(shared); });
    } catch (const std::system_error&) {
      shared_->status.ok = false;
      shared_->status.error = kCannotStartThread;
      return false;
    }
    shared_->job = std::move(job);
    shared_->busy = true;
    shared_->progress.beat();
  }
  shared_->changed.notify_all();
  return true;
}

void Worker::wait(MonoTime deadline) const {
  std::unique_lock lock(shared_->mutex);
  while (shared_->busy && mono_now() < deadline && !shared_->is_stuck(timeout_)) {
    const MonoTime next_look = std::max(shared_->progress.last_beat() + timeout_, mono_now() + timeout_ / 4);
    shared_->changed.wait_until(lock, std::min(deadline, next_look));
  }
}

bool Worker::busy() const {
  const std::lock_guard lock(shared_->mutex);
  return shared_->busy;
}

bool Worker::stuck() const {
  const std::lock_guard lock(shared_->mutex);
  return shared_->is_stuck(timeout_);
}

ReaderStatus Worker::status() const {
  const std::lock_guard lock(shared_->mutex);
  ReaderStatus status = shared_->status;
  if (shared_->is_stuck(timeout_)) {
    status.ok = false;
    status.took = mono_now() - shared_->progress.last_beat();
    status.error = "a read has not returned for " + format_duration(status.took);
  }
  return status;
}

}  // namespace rdmatop
