#include "cli/commands.hpp"

namespace rdmatop::cli {

Command view_command() { return {.name = "rdmatop"}; }

}  // namespace rdmatop::cli
