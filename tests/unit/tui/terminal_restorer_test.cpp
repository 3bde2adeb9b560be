#include "tui/terminal_restorer.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <tuple>

namespace rdmatop::tui {
namespace {

void crash_with_an_earlier_handler() {
  std::signal(SIGSEGV, [](int) {
    std::ignore = ::write(STDERR_FILENO, "backtrace", 9);
    ::_exit(7);
  });
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  TerminalRestorer restorer;
  restorer.send_on_crash("restored, ");
  std::raise(SIGSEGV);
}

TEST(TerminalRestorerDeathTest, RestoresTheTerminalAndThenRunsTheEarlierHandler) {
  EXPECT_EXIT(crash_with_an_earlier_handler(), testing::ExitedWithCode(7), "restored, backtrace");
}

}  // namespace
}  // namespace rdmatop::tui
