#include "tui/terminal_restorer.hpp"

#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <tuple>

namespace rdmatop::tui {
namespace {

/// SIGINT, SIGTERM and SIGHUP are not here: they end the view in the ordinary way.
constexpr std::array kFatalSignals{SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGBUS,  SIGFPE,
                                   SIGSEGV, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGSYS};

/// Made ready beforehand, since a handler may not call ncurses.
struct {
  int fd = -1;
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
  std::ignore = ::write(saved_terminal.fd, saved_terminal.codes.data(), saved_terminal.codes_length);
  ::tcsetattr(saved_terminal.fd, TCSANOW, &saved_terminal.modes);
  restore_signal_actions();
  ::raise(signal);
}

}  // namespace

TerminalRestorer::TerminalRestorer(int terminal_fd) {
  saved_terminal.fd = terminal_fd;
  ::tcgetattr(terminal_fd, &saved_terminal.modes);
  struct sigaction action{};
  action.sa_handler = restore_and_raise;
  for (std::size_t i = 0; i < kFatalSignals.size(); ++i) {
    struct sigaction& earlier = saved_terminal.earlier_actions[i];
    ::sigaction(kFatalSignals[i], nullptr, &earlier);
    if (earlier.sa_handler != SIG_IGN) ::sigaction(kFatalSignals[i], &action, nullptr);
  }
}

TerminalRestorer::~TerminalRestorer() { restore_signal_actions(); }

void TerminalRestorer::send_on_crash(std::string_view codes) {
  saved_terminal.codes_length = codes.copy(saved_terminal.codes.data(), saved_terminal.codes.size());
}

}  // namespace rdmatop::tui
