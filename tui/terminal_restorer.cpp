#include "tui/terminal_restorer.hpp"

#include <termios.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <tuple>

namespace rdmatop::tui {
namespace {

/// SIGINT, SIGTERM and SIGHUP are not here: they end the view in the ordinary way.
constexpr std::array kFatalSignals{SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGBUS,  SIGFPE,
                                   SIGSEGV, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGSYS};

/// Prepared in advance, since a signal handler may not call ncurses.
struct {
  std::atomic<bool> restored = false;
  termios modes{};
  std::array<char, 256> codes{};
  std::size_t codes_length = 0;
  std::array<struct sigaction, kFatalSignals.size()> earlier_actions{};
} saved_terminal;

void restore_signal_actions() {
  for (std::size_t i = 0; i < kFatalSignals.size(); ++i) {
    ::sigaction(kFatalSignals[i], &saved_terminal.earlier_actions[i], nullptr);
  }
}

void restore_and_raise(int signal) {
  saved_terminal.restored = true;
  std::ignore = ::write(STDOUT_FILENO, saved_terminal.codes.data(), saved_terminal.codes_length);
  ::tcsetattr(STDOUT_FILENO, TCSANOW, &saved_terminal.modes);
  restore_signal_actions();
  ::raise(signal);  // Blocked until this returns, so the earlier handler sees the stack of the fault.
}

}  // namespace

TerminalRestorer::TerminalRestorer() {
  saved_terminal.restored = false;
  ::tcgetattr(STDOUT_FILENO, &saved_terminal.modes);
  struct sigaction action{};
  action.sa_handler = restore_and_raise;
  action.sa_flags = SA_ONSTACK;  // After a stack overflow, only the alternate stack has room.
  for (std::size_t i = 0; i < kFatalSignals.size(); ++i) {
    struct sigaction& earlier = saved_terminal.earlier_actions[i];
    ::sigaction(kFatalSignals[i], nullptr, &earlier);
    if (earlier.sa_handler != SIG_IGN) ::sigaction(kFatalSignals[i], &action, nullptr);
  }
}

TerminalRestorer::~TerminalRestorer() { restore_signal_actions(); }

bool TerminalRestorer::restored() const { return saved_terminal.restored; }

void TerminalRestorer::send_on_crash(std::string_view codes) {
  saved_terminal.codes_length = codes.copy(saved_terminal.codes.data(), saved_terminal.codes.size());
}

}  // namespace rdmatop::tui
