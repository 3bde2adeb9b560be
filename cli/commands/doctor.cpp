#include "cli/commands.hpp"

namespace rdmatop::cli {

Command doctor_command() { return {.name = "doctor"}; }

}  // namespace rdmatop::cli
