#include "cli/commands.hpp"

namespace rdmatop::cli {

Command triage_command() { return {.name = "triage"}; }

}  // namespace rdmatop::cli
