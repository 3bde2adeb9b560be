#pragma once

#include <string_view>

#include "cli/command.hpp"

/// From the keys of the configuration file to a command's options.
namespace rdmatop::cli {

/// Checks every key and value, whichever command is run. `root` is a tree that will not be run: its options get them.
Status check_settings(const ConfigFile& file, const Command& root);

/// Gives a command's options the keys that apply to it, less those that its command line sets. `name` is that of its
/// section.
Status apply_settings(const Command& command, const std::string& name, CommonOptions& common);

/// Whether a flag on the command line takes the place of this key's value. Thresholds add up instead.
bool is_overridden(const ConfigEntry& entry, const CommonOptions& common);

}  // namespace rdmatop::cli
