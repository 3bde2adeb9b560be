#include "cli/stop_signal.hpp"

#include <csignal>

namespace rdmatop::cli {
namespace {

std::atomic<bool> stop_requested{false};

void request_stop(int /*signal*/) { stop_requested = true; }

bool hangup_is_ignored() {
  struct sigaction current{};
  return ::sigaction(SIGHUP, nullptr, &current) == 0 && current.sa_handler == SIG_IGN;
}

}  // namespace

const std::atomic<bool>& catch_stop_signals() {
  struct sigaction action{};
  action.sa_handler = request_stop;
  action.sa_flags = SA_RESETHAND;
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
  // Under nohup it stays ignored. A closing terminal can send it twice, so its handler stays in place.
  action.sa_flags = 0;
  if (!hangup_is_ignored()) ::sigaction(SIGHUP, &action, nullptr);
  return stop_requested;
}

}  // namespace rdmatop::cli
