#include "cli/commands.hpp"

namespace rdmatop::cli {

Command ar_command() { return {.name = "ar"}; }

}  // namespace rdmatop::cli
