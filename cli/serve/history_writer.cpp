#include "cli/serve/history_writer.hpp"

#include <atomic>
#include <utility>

#include "collector/recording/history.hpp"
#include "core/units.hpp"

namespace rdmatop::cli {
namespace {

// Our choices: the queue covers a 30 s stall at the default interval, and a healthy write takes a few milliseconds.
constexpr std::size_t kMaxQueuedSamples = 30;
constexpr Duration kHealthyWriteTime = 100ms;
constexpr Duration kHungWriteTime = 2s, kLastWriteTime = 1s;

}  // namespace

struct HistoryWriter::Shared {
  Shared(std::string path, std::uint64_t size) : folder(std::move(path)), max_bytes(size) {}

  Status open() {
    if (!history) history = TRY(collector::History::open(folder, max_bytes));
    bytes = history->bytes();
    return {};
  }

  Status write(const Snapshot& sample) {
    if (!history) TRY(open());
    Status written = history->append(sample);
    bytes = history->bytes();
    return written;
  }

  std::string folder;
  std::uint64_t max_bytes;
  std::optional<collector::History> history;
  std::atomic<std::uint64_t> bytes = 0, dropped = 0;
};

HistoryWriter::HistoryWriter(std::string folder, std::uint64_t max_bytes)
    : shared_(std::make_shared<Shared>(std::move(folder), max_bytes)), worker_("history", "", kHungWriteTime) {}

Status HistoryWriter::open() {
  const auto opened = std::make_shared<Latest<Status>>();
  worker_.start([shared = shared_, opened](Heartbeat& /*heartbeat*/) {
    opened->publish(shared->open());
    return *opened->get();
  });
  worker_.wait(mono_now() + kHungWriteTime);
  return opened->get() ? *opened->get() : Status();
}

HistoryWriter::~HistoryWriter() {
  const MonoTime deadline = mono_now() + kLastWriteTime;
  worker_.wait(deadline);
  write_queue(deadline);
}

void HistoryWriter::write_queue(MonoTime wait_until) {
  const bool started = worker_.start([shared = shared_, samples = queue_](Heartbeat& heartbeat) {
    Status result;
    for (const SnapshotPtr& sample : samples) {
      if (Status written = shared->write(*sample); !written) {
        result = std::move(written);
        ++shared->dropped;
      }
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
  if (full) {
    queue_.erase(queue_.begin());
    ++shared_->dropped;
  }
  queue_.push_back(std::move(snapshot));
  write_queue(mono_now() + kHealthyWriteTime);

  ReaderStatus status = worker_.status();
  if (worker_.stuck()) {
    status.error = "a write has not returned for " + format_duration(status.took);
  } else if (full) {
    status.error = "the disk is too slow, so samples are dropped";
  }
  status.ok = status.error.empty();
  return {status, shared_->bytes, shared_->dropped};
}

}  // namespace rdmatop::cli
