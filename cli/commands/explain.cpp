#include "cli/commands.hpp"

namespace rdmatop::cli {

Command explain_command() { return {.name = "explain"}; }

}  // namespace rdmatop::cli
