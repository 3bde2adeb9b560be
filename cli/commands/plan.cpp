#include "cli/commands.hpp"

namespace rdmatop::cli {

Command plan_command() { return {.name = "plan"}; }

}  // namespace rdmatop::cli
