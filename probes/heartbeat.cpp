#include "probes/heartbeat.hpp"

#include <cerrno>
#include <utility>

namespace rdmatop::probes {
namespace {

thread_local const std::function<void()>* current_on_beat = nullptr;

}  // namespace

void heartbeat() {
  if (current_on_beat == nullptr) return;
  const int error = errno;
  (*current_on_beat)();
  errno = error;
}

HeartbeatScope::HeartbeatScope(std::function<void()> on_beat)
    : on_beat_(std::move(on_beat)), outer_(std::exchange(current_on_beat, &on_beat_)) {}

HeartbeatScope::~HeartbeatScope() { current_on_beat = outer_; }

}  // namespace rdmatop::probes
