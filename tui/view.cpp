#include "tui/view.hpp"

#include "tui/demand.hpp"
#include "tui/keys.hpp"
#include "tui/window.hpp"

namespace rdmatop::tui {
namespace {

/// A signal may be handled on another thread, so poll for a resize or a request to stop.
constexpr Duration kSignalPeriod = 200ms;
constexpr Duration kNoticeTime = 10s;
/// How late a sample may be before the screen says so.
constexpr Duration kGrace = 3s;

class EventLoop {
 public:
  EventLoop(Terminal& terminal, Feed& feed, Mailbox& mailbox, const ViewOptions& options)
      : terminal_(terminal),
        feed_(feed),
        mailbox_(mailbox),
        slow_sweep_(options.slow_sweep),
        model_(mailbox.take().frame, options.interval, options.feed.analysis.thresholds),
        info_{options.recording_name} {}

  void run(const std::atomic<bool>& stop) {
    redraw();
    while (!stop && !model_.state().quit && terminal_.wait(mailbox_.fd(), kSignalPeriod)) {
      // Keys first: a new Frame can take a while to list.
      if (take_keys()) {
        demand_due_ = {};
        redraw();
      }
      const bool has_update = take_update();
      if (watch_clock() || has_update) redraw();
    }
  }

 private:
  bool take_keys() {
    bool any = false;
    while (const std::optional<Key> pressed = terminal_.read_key()) {
      press(model_, *pressed);
      any = true;
    }
    return any;
  }

  bool take_update() {
    const Mailbox::Update update = mailbox_.take();
    if (update.frame) {
      model_.receive(update.frame);
      frame_at_ = mono_now();
      interval_in_force_ = model_.state().interval;
    }
    if (update.notice) {
      model_.state().notice = update.notice;
      notice_at_ = mono_now();
    }
    return update.frame || update.notice;
  }

  /// Whether time alone has changed what is shown.
  bool watch_clock() {
    const Duration waited = std::chrono::floor<std::chrono::seconds>(mono_now() - frame_at_);
    const bool overdue = !model_.replaying() && waited > std::max(interval_in_force_, model_.state().interval) + kGrace;
    const Duration overdue_before = std::exchange(info_.overdue_by, overdue ? waited : 0s);
    const bool notice_expired = model_.state().notice && mono_now() - notice_at_ > kNoticeTime;
    if (notice_expired) model_.state().notice.reset();
    return notice_expired || info_.overdue_by != overdue_before;
  }

  void redraw() {
    Canvas canvas = terminal_.blank();
    draw_window(canvas, model_, info_);
    terminal_.show(std::move(canvas));
    ViewState& state = model_.state();
    // A sample can reorder the rows, and new rows cause an early sample. Limit the rate of that loop, except for keys.
    if (mono_now() >= demand_due_) {
      demand_ = demand_of(model_, slow_sweep_);
      demand_due_ = mono_now() + state.interval / 2;
    }
    feed_.follow({demand_, state.paused, state.speed, std::exchange(state.actions, {})});
  }

  Terminal& terminal_;
  Feed& feed_;
  Mailbox& mailbox_;
  unsigned slow_sweep_;
  Model model_;
  WindowInfo info_;
  MonoTime frame_at_ = mono_now();
  MonoTime notice_at_;
  Demand demand_;
  MonoTime demand_due_;
  Duration interval_in_force_{};
};

}  // namespace

Status run_view(Source& source, SnapshotPtr first, const ViewOptions& options, const std::atomic<bool>& stop) {
  Mailbox mailbox;
  const std::unique_ptr<Feed> feed = source.recording() != nullptr
                                         ? TRY(start_replay_feed(*source.recording(), options.feed, mailbox))
                                         : start_live_feed(source, std::move(first), options.feed, mailbox);
  // After the Feed, so that the terminal is restored before the Feed's thread is joined.
  Terminal terminal(options.style);
  TRY(terminal.open());
  EventLoop(terminal, *feed, mailbox, options).run(stop);
  return {};
}

}  // namespace rdmatop::tui
