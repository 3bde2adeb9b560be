#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "core/result.hpp"
#include "core/snapshot.hpp"
#include "os/heartbeat.hpp"

namespace rdmatop {

/// The status of a Worker whose thread could not be started. It says nothing about the device.
inline constexpr const char* kCannotStartThread = "cannot start a thread: out of memory or processes";

/// A thread for one kind of read that may block forever. Nobody waits for a stuck job, not even the
/// destructor, so a job must own everything that it uses.
class Worker {
 public:
  using Job = std::function<Status(Heartbeat&)>;

  /// `timeout` is how long a job may go without a beat before it counts as stuck.
  Worker(std::string reader, std::string device, Duration timeout);
  Worker(const Worker&) = delete;
  ~Worker();

  /// Does nothing, and returns false, while the last job runs.
  bool start(Job job);
  /// Until the job ends or is stuck, or `deadline`.
  void wait(MonoTime deadline) const;
  bool used() const { return thread_.joinable(); }
  bool busy() const;
  bool stuck() const;
  ReaderStatus status() const;

 private:
  struct Shared;
  static void serve(const std::shared_ptr<Shared>& shared);

  std::shared_ptr<Shared> shared_;
  Duration timeout_;
  std::thread thread_;
};

/// The latest value that a worker has published.
template <class T>
class Latest {
 public:
  void publish(T value) {
    auto fresh = std::make_shared<const T>(std::move(value));
    const std::lock_guard lock(mutex_);
    value_.swap(fresh);
  }
  /// Null before the first.
  std::shared_ptr<const T> get() const {
    const std::lock_guard lock(mutex_);
    return value_;
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const T> value_;
};

/// Starts a thread with every signal blocked, so that signals reach the main thread and interrupt it.
std::thread background_thread(std::function<void()> body);

}  // namespace rdmatop
