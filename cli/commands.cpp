#include "cli/commands.hpp"

namespace rdmatop::cli {

Command root_command() {
  Command root = view_command();
  root.subcommands = {snapshot_command(), doctor_command(),   probe_command(), triage_command(),
                      explain_command(),  plan_command(),     ar_command(),    serve_command(),
                      record_command(),   counters_command(), info_command(),  generate_command()};
  return root;
}

}  // namespace rdmatop::cli
