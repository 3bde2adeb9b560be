#include "cli/commands.hpp"

namespace rdmatop::cli {

Command probe_command() { return {.name = "probe"}; }

}  // namespace rdmatop::cli
