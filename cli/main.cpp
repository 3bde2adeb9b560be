#include <malloc.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <string_view>
#include <system_error>

#include "cli/command.hpp"
#include "cli/commands.hpp"
#include "cli/crash.hpp"
#include "cli/output.hpp"
#include "cli/sources.hpp"
#include "os/stderr.hpp"
#include "report/error_json.hpp"

namespace {

using namespace rdmatop;

/// Looked for before parsing, so that a wrong command line gets its error object too.
bool asks_for_json(int argc, char** argv) {
  for (int i = 1; i < argc && argv[i] != std::string_view("--"); ++i) {
    if (argv[i] == std::string_view("--json")) return true;
  }
  return false;
}

Result<cli::Outcome> run(int argc, char** argv) {
  try {
    return cli::run_command_line(cli::root_command, argc, argv);
  } catch (const std::bad_alloc&) {
    std::terminate();  // Its handler reports this as it does for any other thread.
  } catch (const std::exception& exception) {
    const auto* system = dynamic_cast<const std::system_error*>(&exception);
    if (system == nullptr || system->code().value() != EAGAIN) return Error{exception.what()}.within("internal error");
    return cli::no_thread_error();
  }
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): the terminate handler reports it.
int main(int argc, char** argv) {
  cli::install_crash_handlers();
  // Both become errors from write(), which are reported like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Devices have threads of their own; an arena for each would multiply the memory used.
  ::mallopt(M_ARENA_MAX, 2);
  // The release's own ncurses does not know where distributions keep terminfo. The empty entry is the library's
  // default.
  ::setenv("TERMINFO_DIRS", ":/etc/terminfo:/lib/terminfo:/usr/share/terminfo", /*overwrite=*/0);
  if (asks_for_json(argc, argv)) cli::expect_json();
  Result<cli::Outcome> outcome = run(argc, argv);
  const bool finished = cli::finish_json(outcome ? "" : report::error_member(outcome.error()));
  if (!finished && outcome) outcome = errno_error("standard output: cannot write", errno);
  cli::release_notes();
  if (!outcome && outcome.error().errno_value != EPIPE) cli::print_error(outcome.error());
  flush_stderr(500ms);
  std::fflush(nullptr);
  // No static destructors: a thread may still be stuck in a read from a hung device.
  std::_Exit(outcome ? static_cast<int>(*outcome) : 2);
}
