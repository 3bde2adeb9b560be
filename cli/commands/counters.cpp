#include "cli/commands.hpp"

namespace rdmatop::cli {

Command counters_command() { return {.name = "counters"}; }

}  // namespace rdmatop::cli
