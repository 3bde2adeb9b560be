#include "tui/feed/player.hpp"

#include <algorithm>
#include <cstdint>

namespace rdmatop::tui {

Player::Player(const Recording& recording, const analysis::AnalyzerOptions& options)
    : recording_(recording),
      options_(options),
      shown_{analysis::Analyzer(options), ViewHistory()},
      scan_{analysis::Analyzer(options), ViewHistory()} {}

bool Player::set_target(const Seek& seek) {
  const auto samples = static_cast<std::int64_t>(recording_.size());
  const auto moved_by = [&](std::int64_t steps) {
    return std::clamp<std::int64_t>(static_cast<std::int64_t>(target_) + steps, 0, samples - 1);
  };
  std::optional<std::size_t> target;
  switch (seek.unit) {
    case Seek::Unit::Samples: target = moved_by(seek.amount); break;
    case Seek::Unit::Tenths: target = moved_by(seek.amount * ((samples + 9) / 10)); break;
    case Seek::Unit::Seconds: target = index_after(std::chrono::seconds(seek.amount)); break;
    case Seek::Unit::Findings: target = nearest_mark(seek.amount); break;
  }
  target_ = target.value_or(target_);
  return target.has_value();
}

/// At least one sample away, so that a gap in the recording can be crossed.
std::size_t Player::index_after(Duration offset) const {
  const WallTime wanted = recording_.time_at(target_) + offset;
  std::size_t index = target_;
  while (offset > 0s && index + 1 < recording_.size() && recording_.time_at(index) < wanted) ++index;
  while (offset < 0s && index > 0 && recording_.time_at(index) > wanted) --index;
  return index;
}

std::optional<std::size_t> Player::nearest_mark(int direction) const {
  std::optional<std::size_t> before;
  for (const FindingMark& mark : marks_) {
    if (mark.index < target_) before = mark.index;
    if (mark.index > target_ && direction > 0) return mark.index;
  }
  return direction < 0 && scan_.next >= target_ ? before : std::nullopt;
}

Result<std::vector<Finding>> Player::read_into(Pass& pass) const {
  return pass.history.add(pass.analyzer.update(TRY(recording_.at(pass.next++))));
}

void Player::restart_at(std::size_t index) {
  std::vector<analysis::Episode> cleared = scan_.history.frame().timeline;
  std::erase_if(cleared, [&](const auto& e) { return !e.cleared || e.end > recording_.time_at(index); });
  shown_ = {analysis::Analyzer(options_), ViewHistory(std::move(cleared)), index};
}

Status Player::advance() {
  // Start a fixed number of samples early: enough to fill the graphs and the rules' windows, and cheap on any seek.
  const std::size_t warm_up = target_ - std::min(target_, ViewHistory::kPoints);
  if (shown_.next > target_ || shown_.next < warm_up) restart_at(warm_up);
  TRY(read_into(shown_));
  return {};
}

Duration Player::gap() const { return at_end() ? 0s : recording_.time_at(target_ + 1) - recording_.time_at(target_); }

void Player::scan_one() {
  const Result<std::vector<Finding>> raised = read_into(scan_);
  if (raised && !raised->empty()) marks_.push_back({scan_.next - 1, raised->front().severity});
}

ReplayPosition Player::replay() const {
  const WallTime start = recording_.time_at(0);
  return {.index = target_,
          .samples = recording_.size(),
          .elapsed = recording_.time_at(target_) - start,
          .length = recording_.time_at(recording_.size() - 1) - start,
          .marks = marks_,
          .seeking = !arrived()};
}

FramePtr Player::frame() const {
  if (!shown_.history.frame().assessment) return nullptr;
  auto frame = std::make_shared<Frame>(shown_.history.frame());
  frame->watched_since = recording_.time_at(0);
  frame->replay = replay();
  return frame;
}

}  // namespace rdmatop::tui
