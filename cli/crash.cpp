#include "cli/crash.hpp"

#include <execinfo.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <new>
#include <tuple>

#include "cli/output.hpp"
#include "cli/version.hpp"
#include "report/error_json.hpp"

// Every path here ends in a signal. The view's own handler gets it first, restores the terminal and passes it on, so
// nothing is printed before report_and_die() runs.
namespace rdmatop::cli {
namespace {

constexpr const char* kMemoryMessage = "out of memory";
constexpr const char* kMemoryHint = "raise the memory limit (ulimit -v, or the cgroup's), or give it less to read";

struct NamedSignal {
  int number;
  const char* name;
};
constexpr NamedSignal kCrashSignals[] = {
    {SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"}, {SIGILL, "SIGILL"}, {SIGFPE, "SIGFPE"}, {SIGABRT, "SIGABRT"}};

// Prepared in advance, because a signal handler cannot allocate.
std::string crash_version, memory_error_json;
std::array<void*, 64> crash_frames;
std::array<char, 65536> crash_stack;  // For a stack overflow of the main thread.
std::atomic<bool> out_of_memory{false}, reporting{false};
std::atomic<const char*> uncaught_what{nullptr};

void say(std::initializer_list<const char*> pieces) {
  for (const char* piece : pieces) std::ignore = ::write(STDERR_FILENO, piece, std::strlen(piece));
}

void report_and_die(int signal) {
  while (reporting.exchange(true)) ::pause();  // Another thread is reporting, and will end the process.
  if (out_of_memory) {
    finish_json(memory_error_json);
    say({"rdmatop: ", kMemoryMessage, "\n  hint: ", kMemoryHint, "\n"});
    ::_exit(2);
  }
  say({"\n", crash_version.c_str(), " crashed with ",
       std::ranges::find(kCrashSignals, signal, &NamedSignal::number)->name, "\n"});
  if (const char* what = uncaught_what) say({"Uncaught exception: ", what, "\n"});
  say({"This is a bug. Please report it with the command line and this backtrace:\n"});
  ::backtrace_symbols_fd(crash_frames.data(), ::backtrace(crash_frames.data(), crash_frames.size()), STDERR_FILENO);
  std::signal(signal, SIG_DFL);
  ::raise(signal);
}

[[noreturn]] void on_out_of_memory() {
  out_of_memory = true;
  std::abort();
}

[[noreturn]] void on_terminate() {
  try {
    if (std::current_exception()) throw;
  } catch (const std::bad_alloc&) {
    on_out_of_memory();
  } catch (const std::exception& exception) {
    uncaught_what = exception.what();
    std::abort();
  } catch (...) {
    uncaught_what = "of an unknown type";
  }
  std::abort();
}

}  // namespace

void install_crash_handlers() {
  crash_version = version_line();
  memory_error_json = report::error_member({kMemoryMessage, kMemoryHint});
  ::backtrace(crash_frames.data(), 1);  // The first call loads libgcc, which is not safe in a handler.
  const stack_t stack{.ss_sp = crash_stack.data(), .ss_size = crash_stack.size()};
  ::sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = report_and_die;
  action.sa_flags = SA_ONSTACK;
  ::sigfillset(&action.sa_mask);
  for (const NamedSignal& signal : kCrashSignals) ::sigaction(signal.number, &action, nullptr);
  std::set_new_handler(on_out_of_memory);
  std::set_terminate(on_terminate);
}

}  // namespace rdmatop::cli
