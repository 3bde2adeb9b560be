#include <fmt/format.h>

#include <atomic>
#include <thread>

#include "core/units.hpp"
#include "tui/feed/feed.hpp"
#include "tui/feed/recent_samples.hpp"
#include "tui/feed/view_history.hpp"

namespace rdmatop::tui {
namespace {

class LiveFeed final : public Feed {
 public:
  LiveFeed(Source& source, SnapshotPtr first, const FeedOptions& options, Mailbox& mailbox)
      : source_(source),
        mailbox_(mailbox),
        save_(options.save),
        analyzer_(options.analysis),
        recent_(options.history_bytes) {
    analyse(std::move(first));
    reader_ = std::jthread([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        if (SnapshotPtr snapshot = source_.next(200ms)) analyse(std::move(snapshot));
      }
    });
  }

  void follow(const ViewRequest& request) override {
    if (request.demand != demand_) source_.set_demand(demand_.emplace(request.demand));
    if (request.actions.probe) probe(*request.actions.probe);
    if (request.actions.save && !saving_.exchange(true)) {
      mailbox_.post(Span{"Saving…"});
      saver_ = std::jthread([this] { save(); });
    }
  }

 private:
  void analyse(SnapshotPtr snapshot) {
    {
      const std::lock_guard lock(recent_mutex_);
      recent_.add(snapshot);
    }
    history_.add(analyzer_.update(std::move(snapshot)));
    mailbox_.post(std::make_shared<const Frame>(history_.frame()));
  }

  void probe(const ProbeRequest& request) {
    const Status started = source_.request_probe(request);
    if (!started) mailbox_.post(Span{"Cannot probe: " + started.error().message, Tone::Critical});
  }

  void save() {
    std::unique_lock lock(recent_mutex_);
    const std::vector<SnapshotPtr> snapshots = recent_.all();
    lock.unlock();
    const Result<std::string> path = save_(snapshots);
    const Duration span = snapshots.back()->taken_at - snapshots.front()->taken_at;
    saving_ = false;
    mailbox_.post(path ? Span{fmt::format("Saved {} to {}", format_duration(span), *path), Tone::Good}
                       : Span{"Not saved: " + path.error().message, Tone::Critical});
  }

  Source& source_;
  Mailbox& mailbox_;
  SaveRecording save_;
  std::optional<Demand> demand_;
  analysis::Analyzer analyzer_;
  ViewHistory history_;
  std::mutex recent_mutex_;
  RecentSamples recent_;
  std::atomic<bool> saving_{false};
  // Last, so that they are joined before what they use is destroyed.
  std::jthread saver_;
  std::jthread reader_;
};

}  // namespace

std::unique_ptr<Feed> start_live_feed(Source& source, SnapshotPtr first, const FeedOptions& options, Mailbox& mailbox) {
  return std::make_unique<LiveFeed>(source, std::move(first), options, mailbox);
}

}  // namespace rdmatop::tui
