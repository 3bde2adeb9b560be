#pragma once

#include <string>

#include "cli/command.hpp"

namespace rdmatop::cli {

/// rdmatop(1), in roff.
std::string man_page(const Command& root, const std::string& version);

}  // namespace rdmatop::cli
