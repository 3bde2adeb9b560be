#include "os/stderr.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>
#include <tuple>
#include <utility>

#include "os/files.hpp"
#include "os/worker.hpp"

namespace rdmatop {
namespace {

constexpr std::size_t kMaxQueuedBytes = std::size_t{1} << 20;

struct StderrQueue {
  std::mutex mutex;
  std::condition_variable changed;
  std::string text;
  bool writing = false;
};

/// Never freed, since its thread never ends.
std::atomic<StderrQueue*> stderr_queue{nullptr};
std::atomic<std::uint64_t> lines_dropped{0};

[[noreturn]] void write_queued_text(StderrQueue& queue) {
  std::unique_lock lock(queue.mutex);
  while (true) {
    queue.changed.wait(lock, [&] { return !queue.text.empty(); });
    const std::string text = std::exchange(queue.text, {});
    queue.writing = true;
    lock.unlock();
    std::ignore = write_all(STDERR_FILENO, text);
    lock.lock();
    queue.writing = false;
    queue.changed.notify_all();
  }
}

}  // namespace

void write_stderr(std::string_view text) {
  StderrQueue* const queue = stderr_queue;
  if (queue == nullptr) {
    std::ignore = write_all(STDERR_FILENO, text);
    return;
  }
  const std::lock_guard lock(queue->mutex);
  if (queue->text.size() + text.size() > kMaxQueuedBytes) {
    lines_dropped += static_cast<std::uint64_t>(std::ranges::count(text, '\n'));
    return;
  }
  queue->text += text;
  queue->changed.notify_all();
}

void queue_stderr() {
  auto* const queue = new StderrQueue;
  background_thread([queue] { write_queued_text(*queue); }).detach();
  stderr_queue = queue;
}

std::uint64_t dropped_stderr_lines() { return lines_dropped; }

void flush_stderr(Duration timeout) {
  StderrQueue* const queue = stderr_queue;
  if (queue == nullptr) return;
  std::unique_lock lock(queue->mutex);
  queue->changed.wait_for(lock, timeout, [&] { return queue->text.empty() && !queue->writing; });
}

}  // namespace rdmatop
