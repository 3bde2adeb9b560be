#include "tui/terminal_rescue.hpp"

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
} rescue_kit;

void restore_signal_actions() {
  for (std::size_t i = 0; i < kFatalSignals.size(); ++i) {
    ::sigaction(kFatalSignals[i], &rescue_kit.earlier_actions[i], nullptr);
  }
}

void rescue_and_die(int signal) {
  std::ignore = ::write(rescue_kit.fd, rescue_kit.codes.data(), rescue_kit.codes_length);
  ::tcsetattr(rescue_kit.fd, TCSANOW, &rescue_kit.modes);
  restore_signal_actions();
  ::raise(signal);
}

}  // namespace

TerminalRescue::TerminalRescue(int terminal_fd) {
  rescue_kit.fd = terminal_fd;
  ::tcgetattr(terminal_fd, &rescue_kit.modes);
  struct sigaction action{};
  action.sa_handler = rescue_and_die;
  for (std::size_t i = 0; i < kFatalSignals.size(); ++i) {
    struct sigaction& earlier = rescue_kit.earlier_actions[i];
    ::sigaction(kFatalSignals[i], nullptr, &earlier);
    if (earlier.sa_handler != SIG_IGN) ::sigaction(kFatalSignals[i], &action, nullptr);
  }
}

TerminalRescue::~TerminalRescue() { restore_signal_actions(); }

void TerminalRescue::send_on_crash(std::string_view codes) {
  rescue_kit.codes_length = codes.copy(rescue_kit.codes.data(), rescue_kit.codes.size());
}

}  // namespace rdmatop::tui
