#include "cli/commands.hpp"

namespace rdmatop::cli {

Command generate_command() { return {.name = "generate"}; }

}  // namespace rdmatop::cli
