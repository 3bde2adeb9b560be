#pragma once

#include <string>

#include "cli/command.hpp"

namespace rdmatop::cli {

/// rdmatop(1), in roff.
std::string man_page(const Command& root, const std::string& version);
/// Neither script runs rdmatop, so pressing Tab never touches a device.
std::string bash_completion(const Command& root);
std::string zsh_completion(const Command& root);

}  // namespace rdmatop::cli
