#include "cli/commands.hpp"

namespace rdmatop::cli {

Command record_command() { return {.name = "record"}; }

}  // namespace rdmatop::cli
