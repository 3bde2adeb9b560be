#include "cli/crash.hpp"

#include <gtest/gtest.h>

#include <csignal>
#include <new>
#include <stdexcept>
#include <thread>

namespace rdmatop::cli {
namespace {

template <class Exception>
void throw_in_a_thread(const Exception& exception) {
  install_crash_handlers();
  std::thread([&] { throw exception; }).join();
}

TEST(CrashDeathTest, AnUncaughtExceptionInAThreadIsNamedAndAborts) {
  EXPECT_EXIT(throw_in_a_thread(std::out_of_range("index 7")), ::testing::KilledBySignal(SIGABRT),
              "crashed with SIGABRT\nUncaught exception: index 7\n.*backtrace");
}

TEST(CrashDeathTest, RunningOutOfMemoryInAThreadExitsWith2) {
  EXPECT_EXIT(throw_in_a_thread(std::bad_alloc()), ::testing::ExitedWithCode(2), "^rdmatop: out of memory\n  hint: ");
}

}  // namespace
}  // namespace rdmatop::cli
