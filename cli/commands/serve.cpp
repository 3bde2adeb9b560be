#include "cli/commands.hpp"

namespace rdmatop::cli {

Command serve_command() { return {.name = "serve"}; }

}  // namespace rdmatop::cli
