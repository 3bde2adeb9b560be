#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rdmatop::report {

/// One line of `rdmatop config show`.
struct SettingInForce {
  std::string command;  ///< Empty for every command.
  std::string key;
  std::vector<std::string> values;
  std::string source;  ///< A file's path, "command line" or "default".
  std::optional<std::size_t> line;
};

std::string settings_json(const std::string& path, bool exists, const std::vector<SettingInForce>& settings);

}  // namespace rdmatop::report
