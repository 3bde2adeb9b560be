#pragma once

#include <functional>
#include <initializer_list>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/config/config_file.hpp"
#include "cli/option_values.hpp"
#include "core/device_filter.hpp"
#include "core/reader.hpp"

namespace rdmatop::cli {

/// An action that could not do what was asked returns an Error instead, which exits with 2.
enum class Outcome { Fine = 0, FaultFound = 1 };

/// The options that mean the same everywhere, and may come before or after the subcommand.
enum class Common { Json, Device, Exclude, Interval, Replay, SysfsRoot, Disable, Config, Log };

struct CommonOptions {
  bool json = false;
  DeviceFilter filter;
  std::optional<Duration> interval;
  std::optional<std::string> replay;
  std::optional<std::string> sysfs_root;
  std::vector<Reader> disabled;
  bool log = false;

  ConfigFile config;
  /// Every option on the command line, common or not, with its values.
  std::map<std::string, std::vector<std::string>, std::less<>> flags;
  /// Whether it is on the command line, and not only in the configuration.
  bool has_flag(std::string_view name) const { return flags.contains(name); }
};

template <class T>
inline constexpr bool kIsList = false;
template <class T>
inline constexpr bool kIsList<std::vector<T>> = true;

struct Option {
  std::string name;        ///< "--window", or "PATH" for a positional argument.
  std::string value_name;  ///< Empty for a flag.
  std::string help;
  std::function<Status(std::string_view)> take;
  bool required = false;
  bool many = false;     ///< A positional argument that takes all the rest.
  bool repeats = false;  ///< Each value adds to those before, so the configuration may give a list.

  bool positional() const { return !name.starts_with('-'); }
};

/// A command as plain data, so that CLI11 is compiled once (in parser.cpp) and the manual page and completions can
/// be made from the same description. Options write into the targets given here, which `state` keeps alive.
struct Command {
  std::string name;
  std::string summary;
  std::string group;           ///< Its heading among the subcommands in --help.
  std::string notes;           ///< Examples and the like, for the end of --help.
  std::vector<Common> common;  ///< Without Disable, Config and Log, which accepted_common() adds.
  std::vector<Option> options;
  std::list<Command> subcommands;
  std::function<Result<Outcome>(const CommonOptions&)> action;
  std::shared_ptr<void> state;
  bool hidden = false;         ///< Run by rdmatop itself, and so left out of --help, the manual page and completions.
  bool writes_config = false;  ///< So the file that --config names need not exist.

  /// Makes the struct that the options fill, and the action that runs with it.
  template <class Options>
  Options& runs(Result<Outcome> (*run)(const CommonOptions&, const Options&)) {
    auto filled = std::make_shared<Options>();
    state = filled;
    action = [run, filled](const CommonOptions& given) { return run(given, *filled); };
    return *filled;
  }

  /// `common`, with --disable for a command that samples this host, and --config and -v for every command.
  std::vector<Common> accepted_common() const;

  Option& flag(std::string flag_name, bool& target, std::string help);
  /// `T` is anything that parse_value takes: text, numbers, Duration, named enums, and optionals and lists of those.
  /// The Option returned is valid until the next is added.
  template <class T>
  Option& option(std::string option_name, std::string value_name, T& target, std::string help) {
    return add({std::move(option_name), std::move(value_name), std::move(help),
                [&target](std::string_view text) { return parse_value(text, target); }, false, false, kIsList<T>});
  }
  /// A whole number within bounds, into an integer or an optional one.
  template <class T>
  Option& bounded(std::string option_name, T& target, std::int64_t least, std::int64_t most, std::string help) {
    return add({std::move(option_name), "N", std::move(help), [&target, least, most](std::string_view text) -> Status {
                  target = TRY(parse_integer(text, least, most));
                  return {};
                }});
  }
  /// A required positional argument.
  template <class T>
  Option& argument(const std::string& value_name, T& target, std::string help) {
    Option& added = option(value_name, value_name, target, std::move(help));
    added.required = true;
    return added;
  }
  /// One or more positional arguments, each taken whole.
  Option& arguments(const std::string& value_name, std::vector<std::string>& targets, std::string help);
  Option& add(Option added);
};

/// How each common option is spelled and where it goes.
std::map<Common, Option> common_options(CommonOptions& target);

/// Parses the command line and the configuration against the root command, and runs the action that they pick. Prints
/// --help and --version itself.
Result<Outcome> run_command_line(Command (*make_root)(), int argc, const char* const* argv);

}  // namespace rdmatop::cli
