#include "cli/serve/history_writer.hpp"

#include <atomic>
#include <utility>

#include "core/units.hpp"

namespace rdmatop::cli {
namespace {

// Our choices: the queue covers a 30 s stall at the default interval, and a healthy write takes a few milliseconds.
constexpr std::size_t kMaxQueuedSamples = 30;
constexpr Duration kHealthyWriteTime = 100ms;
constexpr Duration kHungWriteTime = 2s;

}  // namespace

struct HistoryWriter::Shared {
  explicit Shared(collector::History opened) : history(std::move(opened)), bytes(history.bytes()) {}

  collector::History history;
  std::atomic<std::uint64_t> bytes;
};

HistoryWriter::HistoryWriter(collector::History history)
    : shared_(std::make_shared<Shared>(std::move(history))), worker_("history", "", kHungWriteTime) {}

HistoryWriter::~HistoryWriter() {
  const MonoTime deadline = mono_now() + kHungWriteTime;
  worker_.wait(deadline);
  write_queue(deadline);
}

void HistoryWriter::write_queue(MonoTime wait_until) {
  const bool started = worker_.start([shared = shared_, samples = queue_](Heartbeat& heartbeat) {
    Status result;
    for (const SnapshotPtr& sample : samples) {
      if (Status written = shared->history.append(*sample); !written) result = std::move(written);
      shared->bytes = shared->history.bytes();
      heartbeat.beat();
    }
    return result;
  });
  if (!started) return;
  queue_.clear();
  worker_.wait(wait_until);
}

exporters::HistoryStatus HistoryWriter::append(SnapshotPtr snapshot) {
  const bool full = queue_.size() == kMaxQueuedSamples;
  if (full) queue_.erase(queue_.begin());
  queue_.push_back(std::move(snapshot));
  write_queue(mono_now() + kHealthyWriteTime);

  ReaderStatus status = worker_.status();
  if (worker_.stuck()) {
    status.error = "a write has not returned for " + format_duration(status.took);
  } else if (full) {
    status.error = "the disk is too slow, so samples are dropped";
  }
  status.ok = status.error.empty();
  return {status, shared_->bytes};
}

}  // namespace rdmatop::cli
