#pragma once

#include <string>

#include "cli/command.hpp"

/// Neither script runs rdmatop, so pressing Tab never touches a device.
namespace rdmatop::cli {

std::string bash_completion(const Command& root);
std::string zsh_completion(const Command& root);

}  // namespace rdmatop::cli
