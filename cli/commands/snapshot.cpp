#include "cli/commands.hpp"

namespace rdmatop::cli {

Command snapshot_command() { return {.name = "snapshot"}; }

}  // namespace rdmatop::cli
