// The commands of profiles and tests, which ../README.md lists.
#pragma once

#include <string>

/// Runs one command and gives its output. Throws if the command is wrong.
std::string control(const std::string& line);
