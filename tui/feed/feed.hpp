#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "analysis/analyzer.hpp"
#include "core/source.hpp"
#include "tui/frame.hpp"
#include "tui/line.hpp"
#include "tui/view_request.hpp"

namespace rdmatop::tui {

/// Hands the latest Frame and the latest message from any thread to the one that draws.
class Mailbox {
 public:
  struct Update {
    FramePtr frame;
    std::optional<Span> notice;
  };

  Mailbox();
  ~Mailbox();
  void post(FramePtr frame);
  void post(Span notice);
  /// Readable while there is an Update.
  int fd() const { return event_fd_; }
  Update take();

 private:
  int event_fd_;
  std::mutex mutex_;
  Update update_;
};

/// Makes Frames on a thread of its own, so that no read, analysis or seek delays a key. The start functions
/// return after the first Frame has been posted.
class Feed {
 public:
  virtual ~Feed() = default;
  /// Does not wait.
  virtual void follow(const ViewRequest& request) = 0;
};

/// Writes Snapshots to a new recording, and returns its path.
using SaveRecording = std::function<Result<std::string>(const std::vector<SnapshotPtr>&)>;

struct FeedOptions {
  analysis::AnalyzerOptions analysis;
  std::uint64_t history_bytes = std::uint64_t{64} << 20;
  SaveRecording save;
};

/// `first` is the Snapshot that has been taken from `source` already.
std::unique_ptr<Feed> start_live_feed(Source& source, SnapshotPtr first, const FeedOptions& options, Mailbox& mailbox);
Result<std::unique_ptr<Feed>> start_replay_feed(const Recording& recording, const FeedOptions& options,
                                                Mailbox& mailbox);

}  // namespace rdmatop::tui
