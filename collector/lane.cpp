#include "collector/lane.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <system_error>
#include <utility>

#include "core/units.hpp"

namespace rdmatop::collector {

struct Lane::Shared {
  std::mutex mutex;
  std::condition_variable changed;
  Job job;
  bool busy = false;
  bool closed = false;
  Progress progress;
  ReaderStatus status;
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

Lane::Lane(std::string reader, std::string device, Duration patience)
    : shared_(std::make_shared<Shared>()), patience_(patience) {
  shared_->status = {std::move(reader), std::move(device)};
}

Lane::~Lane() {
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

void Lane::serve(const std::shared_ptr<Shared>& shared) {
  std::unique_lock lock(shared->mutex);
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

bool Lane::start(Job job) {
  {
    const std::lock_guard lock(shared_->mutex);
    if (shared_->busy) return false;
    try {
      if (!used()) thread_ = background_thread([shared = shared_] { serve(shared); });
    } catch (const std::system_error& error) {
      shared_->status.ok = false;
      shared_->status.error = fmt::format("cannot start a thread: {}", error.what());
      return false;
    }
    shared_->job = std::move(job);
    shared_->busy = true;
    shared_->progress.beat();
  }
  shared_->changed.notify_all();
  return true;
}

void Lane::wait(MonoTime deadline) const {
  std::unique_lock lock(shared_->mutex);
  while (shared_->busy) {
    const MonoTime until = std::min(deadline, shared_->progress.last_beat() + patience_);
    if (mono_now() >= until) return;
    shared_->changed.wait_until(lock, until);
  }
}

bool Lane::busy() const {
  const std::lock_guard lock(shared_->mutex);
  return shared_->busy;
}

bool Lane::stuck() const { return busy() && mono_now() - shared_->progress.last_beat() >= patience_; }

ReaderStatus Lane::status() const {
  const bool blocked = stuck();
  const std::lock_guard lock(shared_->mutex);
  ReaderStatus status = shared_->status;
  if (blocked) {
    status.ok = false;
    status.took = mono_now() - shared_->progress.last_beat();
    status.error = "a read has not returned for " + format_duration(status.took);
  }
  return status;
}

}  // namespace rdmatop::collector
