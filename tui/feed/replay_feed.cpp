#include <algorithm>
#include <condition_variable>
#include <deque>
#include <thread>

#include "tui/feed/feed.hpp"
#include "tui/feed/player.hpp"

namespace rdmatop::tui {
namespace {

/// A longer gap between two samples is played in this time.
constexpr Duration kMaxGap = 10s;
/// How often a long seek or scan shows its progress.
constexpr Duration kProgressPeriod = 250ms;

class ReplayFeed final : public Feed {
 public:
  ReplayFeed(const Recording& recording, const FeedOptions& options, Mailbox& mailbox)
      : player_(recording, options.analysis), mailbox_(mailbox) {}

  /// Opens at the second sample, which is the first with rates.
  Status start() {
    player_.set_target({Seek::Unit::Samples, 1});
    Status read;
    while (!player_.arrived()) read = player_.advance();
    if (!player_.frame()) return read;
    arrive();
    thread_ = std::jthread([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) work(stop);
    });
    return {};
  }

  void follow(const ViewRequest& request) override {
    const std::lock_guard lock(mutex_);
    for (const Seek& seek : request.actions.seeks) asked_.actions.seeks.push_back(seek);
    asked_.paused = request.paused;
    asked_.speed = request.speed;
    changed_.notify_one();
  }

 private:
  /// Does the one most urgent piece of work, or waits for some.
  void work(const std::stop_token& stop) {
    take_controls();
    if (!seeks_.empty()) {
      take_next_seek();
    } else if (!player_.arrived()) {
      step_toward_target();
    } else if (mono_now() >= due()) {
      player_.set_target({Seek::Unit::Samples, 1});
    } else if (!player_.scanned()) {
      player_.scan_one();
      if (player_.scanned() || mono_now() - posted_at_ > kProgressPeriod) post_position();
    } else {
      std::unique_lock lock(mutex_);
      changed_.wait_until(lock, stop, due(), [&] {
        return !asked_.actions.seeks.empty() || asked_.paused != paused_ || asked_.speed != speed_;
      });
    }
  }

  void take_controls() {
    std::unique_lock lock(mutex_);
    const std::vector<Seek> seeks = std::exchange(asked_.actions.seeks, {});
    if (paused_ && !asked_.paused) arrived_at_ = mono_now();
    paused_ = asked_.paused;
    speed_ = asked_.speed;
    lock.unlock();
    if (seeks.empty()) return;
    // Keys pressed in a row add up; a later one cancels a long search.
    if (mono_now() - seek_asked_at_ > kProgressPeriod) seeks_.clear();
    seek_asked_at_ = mono_now();
    seeks_.insert(seeks_.end(), seeks.begin(), seeks.end());
  }

  MonoTime due() const {
    if (paused_ || player_.at_end()) return mono_now() + 1h;
    return arrived_at_ + from_seconds(to_seconds(std::clamp<Duration>(player_.gap(), 0s, kMaxGap)) / speed_);
  }

  void take_next_seek() {
    if (player_.set_target(seeks_.front())) {
      seeks_.pop_front();
    } else if (player_.scanned()) {
      mailbox_.post(Span{seeks_.front().amount > 0 ? "No later finding" : "No earlier finding"});
      seeks_.pop_front();
      post_position();
    } else {
      player_.scan_one();
      if (mono_now() - posted_at_ > kProgressPeriod) post_position();
    }
  }

  void step_toward_target() {
    const Status read = player_.advance();
    if (!read) mailbox_.post(Span{"Skipped a sample: " + read.error().message, Tone::Warning});
    if (player_.arrived()) {
      arrive();
    } else if (mono_now() - posted_at_ > kProgressPeriod) {
      post_position();
    }
  }

  void arrive() {
    arrived_at_ = posted_at_ = mono_now();
    if (FramePtr frame = player_.frame()) {
      posted_ = std::move(frame);
      mailbox_.post(posted_);
    }
  }

  /// The Frame that is on the screen, with the current position.
  void post_position() {
    auto frame = std::make_shared<Frame>(*posted_);
    frame->replay = player_.replay();
    frame->replay->seeking |= !seeks_.empty();
    posted_at_ = mono_now();
    mailbox_.post(std::move(frame));
  }

  Player player_;
  Mailbox& mailbox_;
  FramePtr posted_;
  MonoTime arrived_at_, posted_at_, seek_asked_at_;
  std::deque<Seek> seeks_;  ///< A seek to a finding waits here until the scan finds one.
  bool paused_ = false;
  double speed_ = 1;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  ViewRequest asked_;
  std::jthread thread_;
};

}  // namespace

Result<std::unique_ptr<Feed>> start_replay_feed(const Recording& recording, const FeedOptions& options,
                                                Mailbox& mailbox) {
  auto feed = std::make_unique<ReplayFeed>(recording, options, mailbox);
  TRY(feed->start());
  return std::unique_ptr<Feed>(std::move(feed));
}

}  // namespace rdmatop::tui
