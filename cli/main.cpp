#include <malloc.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/parser.hpp"

namespace {

constexpr int kCouldNot = 2;

int run(int argc, char** argv) {
  using namespace rdmatop;
  try {
    const Result<cli::Outcome> outcome = cli::run_command_line(cli::root_command(), argc, argv);
    if (outcome) return static_cast<int>(*outcome);
    if (outcome.error().errno_value != EPIPE) cli::print_error(outcome.error());
  } catch (const std::exception& exception) {
    cli::print_error(Error{exception.what()}.within("internal error"));
  }
  return kCouldNot;
}

}  // namespace

int main(int argc, char** argv) {
  // Both become errors from write(), which are reported like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Devices have threads of their own; an arena for each would multiply the memory used.
  ::mallopt(M_ARENA_MAX, 2);
  const int status = run(argc, argv);
  std::fflush(nullptr);
  // No static destructors: a thread may still be stuck in a read from a hung device.
  std::_Exit(status);
}
