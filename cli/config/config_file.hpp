#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

/// The configuration file's syntax: the part of TOML that has keys, values, lists and sections.
namespace rdmatop::cli {

inline constexpr const char* kDefaultConfigFile = "/etc/rdmatop/rdmatop.toml";

struct ConfigEntry {
  std::string command;  ///< From its section: "serve", "probe listen". Empty for a key at the top.
  std::string key;
  std::vector<std::string> values;
  std::size_t line = 0;
};

struct ConfigFile {
  std::string path;
  bool exists = false;
  std::vector<ConfigEntry> entries;

  /// "/etc/rdmatop/rdmatop.toml, line 7"
  std::string place_of(std::size_t line) const;
};

Result<ConfigFile> read_config_file(const std::string& path);
Result<ConfigFile> parse_config(std::string_view text, const std::string& path);

/// The TOML for one value, or for a list of several.
std::string toml_value(const std::vector<std::string>& values);

}  // namespace rdmatop::cli
