#include "cli/settings.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rdmatop::cli {
namespace {

/// These choose what one run does or prints, or confirm a change.
constexpr std::string_view kOnlyOnCommandLine =
    "config json markdown replay demo since until job at run once list-metrics list-thresholds drain-reason yes force "
    "stress bandwidth rank text dry-run";

/// One file serves every command, so some keys must be left out of some runs. All columns are lists of words.
struct LeftOut {
  std::string_view keys, commands;  ///< No command stands for all; a subcommand goes by its last word.
  std::string_view with_flags;      ///< With any of these on the command line.
  std::string_view without_key;     ///< Unless this is set. With neither, only a key at the top is left out.
};

// clang-format off
constexpr LeftOut kLeftOut[] = {
    {"sysfs-root disable registers registers-period registers-tool topology links-period trace history probe "
     "probe-period probe-peer probe-token-file", "", "--replay", ""},
    {"hosts qp-budget history-size", "serve", "--replay", ""},
    {"listen tls-cert tls-key tls-client-ca bearer-token-file basic-auth-file history history-size", "serve", "--once", ""},
    // The count is that of the devices that the file selects.
    {"expect-devices", "", "--device --exclude", ""},
    {"history-size", "serve", "", "history"},
    {"hosts", "view snapshot doctor serve record", "", "trace"},
    {"token-file wait peer-device", "probe", "", "peer"},
    // What is set for the service would make these slow, or mean something else.
    {"trace hosts", "view snapshot doctor", "", ""},
    {"interval", "doctor", "", ""},
    {"hosts window", "fleet", "", ""},
    {"hosts wait flows", "mesh", "", ""},
    {"history-size", "view", "", ""},
};
// clang-format on

bool has_word(std::string_view list, std::string_view word) { return std::ranges::count(words(list), word) > 0; }

/// The options that one key can set, with those that all commands share writing to `common`.
std::vector<Option> options_of(const Command& command, CommonOptions& common) {
  std::vector<Option> options = command.options;
  const std::map<Common, Option> shared = common_options(common);
  for (const Common which : command.accepted_common()) options.push_back(shared.at(which));
  std::erase_if(options, [](const Option& option) { return !option.name.starts_with("--"); });
  return options;
}

Status give_values(const ConfigEntry& entry, const Option& option) {
  const bool is_switch = option.value_name.empty();
  if (is_switch && entry.values != std::vector<std::string>{"true"})
    return entry.values == std::vector<std::string>{"false"} ? Status() : Error{"it must be true or false"};
  if (entry.values.size() > 1 && !option.repeats) return Error{"it takes one value, not a list"};
  for (const std::string& value : entry.values) TRY(option.take(value));
  return {};
}

using OptionsBySection = std::map<std::string, std::vector<Option>>;

void add_sections(const Command& command, const std::string& name, CommonOptions& common, OptionsBySection& sections) {
  sections[name.empty() ? "view" : name] = options_of(command, common);
  for (const Command& sub : command.subcommands) {
    if (!sub.hidden) add_sections(sub, name.empty() ? sub.name : name + " " + sub.name, common, sections);
  }
}

Error unknown_name(const std::string& what, const std::string& name, const std::vector<std::string>& known) {
  const auto guess = closest_name(name, known);
  return {fmt::format("'{:.80}' is not {}", name, what),
          guess ? fmt::format("did you mean '{}'?", *guess)
                : "keys are the names of flags without their dashes, and sections the names of commands"};
}

Status check_entry(const ConfigEntry& entry, const OptionsBySection& sections) {
  std::vector<std::string> names, keys;
  std::optional<Error> refused;
  for (const auto& [name, options] : sections) {
    names.push_back(name);
    if (!entry.command.empty() && entry.command != name) continue;
    for (const Option& option : options) {
      keys.push_back(option.name.substr(2));
      if (keys.back() != entry.key) continue;
      if (has_word(kOnlyOnCommandLine, entry.key))
        return Error{fmt::format("{} can be given only on the command line", entry.key)};
      const Status given = give_values(entry, option);
      if (given) return {};
      refused = refused.value_or(given.error().within(entry.key));
    }
  }
  if (refused) return *refused;
  if (keys.empty()) return unknown_name("a command", entry.command, names);
  return unknown_name(entry.command.empty() ? "a known key" : "a key of " + entry.command, entry.key, keys);
}

bool does_not_apply(const ConfigEntry& entry, const std::string& name, const CommonOptions& common) {
  const auto is_set = [&](std::string_view key) {
    return common.has_flag("--" + std::string(key)) ||
           std::ranges::any_of(common.config.entries, [&](const ConfigEntry& other) {
             return other.key == key && (other.command.empty() || other.command == name) &&
                    other.values != std::vector<std::string>{"false"};
           });
  };
  return std::ranges::any_of(kLeftOut, [&](const LeftOut& row) {
    if (!has_word(row.keys, entry.key) || (!row.commands.empty() && !has_word(row.commands, words(name).back())))
      return false;
    if (!row.without_key.empty()) return !is_set(row.without_key);
    if (row.with_flags.empty()) return entry.command.empty();
    return std::ranges::any_of(words(row.with_flags), [&](std::string_view flag) { return common.has_flag(flag); });
  });
}

bool adds_up(const ConfigEntry& entry) { return entry.key == "threshold"; }

}  // namespace

bool is_overridden(const ConfigEntry& entry, const CommonOptions& common) {
  return common.has_flag("--" + entry.key) && !adds_up(entry);
}

Status check_settings(const ConfigFile& file, const Command& root) {
  CommonOptions unused;
  OptionsBySection sections;
  add_sections(root, "", unused, sections);
  for (const ConfigEntry& entry : file.entries) {
    if (const Status checked = check_entry(entry, sections); !checked)
      return checked.error().within(file.place_of(entry.line));
  }
  return {};
}

Status apply_settings(const Command& command, const std::string& name, CommonOptions& common) {
  // The demo is another host's.
  if (common.has_flag("--demo")) return {};
  const std::vector<Option> options = options_of(command, common);
  const std::vector<ConfigEntry>& entries = common.config.entries;
  for (const ConfigEntry& entry : entries) {
    const auto option = std::ranges::find(options, "--" + entry.key, &Option::name);
    const auto is_own = [&](const ConfigEntry& other) { return other.command == name && other.key == entry.key; };
    const bool applies =
        entry.command.empty() ? adds_up(entry) || std::ranges::none_of(entries, is_own) : is_own(entry);
    if (option == options.end() || !applies || is_overridden(entry, common) || does_not_apply(entry, name, common))
      continue;
    if (const Status given = give_values(entry, *option); !given)
      return given.error().within(entry.key).within(common.config.place_of(entry.line));
  }
  return {};
}

}  // namespace rdmatop::cli
