#pragma once

#include <functional>

/// Tells a slow device from a stuck one: on a slow one, calls keep returning.
namespace rdmatop::probes {

/// Call when a call that could have hung has returned. It keeps errno, and is cheap enough for a polling loop.
void heartbeat();

/// While it lives, `on_beat` is called for each heartbeat() of this thread.
class HeartbeatScope {
 public:
  explicit HeartbeatScope(std::function<void()> on_beat);
  HeartbeatScope(const HeartbeatScope&) = delete;
  HeartbeatScope& operator=(const HeartbeatScope&) = delete;
  ~HeartbeatScope();

 private:
  std::function<void()> on_beat_;
  const std::function<void()>* outer_;
};

}  // namespace rdmatop::probes
