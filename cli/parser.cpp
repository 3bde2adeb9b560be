#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cerrno>
#include <map>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/settings.hpp"
#include "cli/version.hpp"
#include "os/log.hpp"

namespace rdmatop::cli {
namespace {

constexpr int kHelpColumn = 30;

class Parser {
 public:
  explicit Parser(Command (*make_root)()) : make_root_(make_root), root_(make_root()), app_(root_.summary, root_.name) {
    app_.set_version_flag("--version", version_line(), "Print the version and the commit");
    app_.get_formatter()->column_width(kHelpColumn);
    declare(root_, app_);
  }

  Result<Outcome> run(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::CallForVersion&) {
      TRY(print(version_line() + "\n"));
      return Outcome::Fine;
    } catch (const CLI::CallForHelp&) {
      const std::vector<CLI::App*> path = chosen_path();
      // Not as CLI11's footer, which its newer releases wrap anew.
      const std::string& notes = commands_.at(path.back())->notes;
      const std::string help = path.back()->help(spelled({path.begin(), path.end() - 1}));
      TRY(print(fmt::format("{}\n{}", trim(help), notes.empty() ? "" : "\n" + notes + "\n")));
      return Outcome::Fine;
    } catch (const CLI::ParseError& error) {
      return Error{error.what(), help_hint()};
    }
    const std::vector<CLI::App*> path = chosen_path();
    const Command& chosen = *commands_.at(path.back());
    for (const CLI::App* level : path) TRY(refuse_extras(*level, chosen));
    for (const CLI::App* level : path) note_flags(*level);
    // Before the flags, so that a threshold on the command line wins.
    if (!chosen.hidden) TRY(take_settings(chosen, path.size() == 1 ? "view" : spelled({path.begin() + 1, path.end()})));
    for (const CLI::App* level : path) TRY(take_options(*level, chosen));
    if (!chosen.action) return Error{fmt::format("'{}' needs a subcommand", spelled(path)), help_hint()};
    set_logging(common_.log);
    return chosen.action(common_);
  }

 private:
  void declare(const Command& command, CLI::App& app) {
    commands_[&app] = &command;
    app.allow_extras()->require_subcommand(0, 1);
    if (command.hidden || !command.group.empty()) app.group(command.group);
    for (const Option& option : command.options) declare(option, app);
    // Every level parses every common option, so that one may come before its subcommand. Help shows those that apply.
    for (const auto& [which, option] : common_options_) {
      if (own_option(command, option.name) != nullptr) continue;
      CLI::Option* declared = declare(option, app);
      if (!accepts(command, which)) declared->group("");
    }
    for (const Command& sub : command.subcommands) declare(sub, *app.add_subcommand(sub.name, sub.summary));
  }

  static CLI::Option* declare(const Option& option, CLI::App& app) {
    if (option.value_name.empty()) return app.add_flag(option.name)->description(option.help)->disable_flag_override();
    CLI::Option* declared = app.add_option(option.name)->description(option.help)->required(option.required);
    declared->type_name(option.positional() ? "" : option.value_name);
    if (option.many) declared->expected(1, -1)->allow_extra_args();
    return declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }

  static bool accepts(const Command& command, Common which) {
    return std::ranges::count(command.accepted_common(), which) > 0;
  }

  /// It may have the name of a common option, and then takes its place.
  static const Option* own_option(const Command& command, const std::string& name) {
    const auto found = std::ranges::find(command.options, name, &Option::name);
    return found == command.options.end() ? nullptr : &*found;
  }

  std::vector<CLI::App*> chosen_path() {
    std::vector<CLI::App*> path{&app_};
    while (!path.back()->get_subcommands().empty()) path.push_back(path.back()->get_subcommands().front());
    return path;
  }

  static std::string spelled(const std::vector<CLI::App*>& path) {
    std::vector<std::string> parts;
    parts.reserve(path.size());
    for (const CLI::App* level : path) parts.push_back(level->get_name());
    return join(parts, " ");
  }

  std::string help_hint() { return fmt::format("see '{} --help'", spelled(chosen_path())); }

  Status refuse_extras(const CLI::App& level, const Command& chosen) {
    for (const std::string& extra : level.remaining()) {
      if (extra == "--") continue;
      std::vector<std::string> known;
      for (const Command& sub : chosen.subcommands) {
        if (!sub.hidden) known.push_back(sub.name);
      }
      for (const Option& option : chosen.options) known.push_back(option.name);
      for (const Common which : chosen.accepted_common()) known.push_back(common_options_.at(which).name);
      const auto guess = closest_name(extra, known);
      return Error{fmt::format("unexpected argument '{}'", extra),
                   guess && *guess != extra ? fmt::format("did you mean '{}'?", *guess) : help_hint()};
    }
    return {};
  }

  void note_flags(const CLI::App& level) {
    for (const CLI::Option* option : level.get_options()) {
      for (const std::string& text : option->results()) common_.flags[option->get_name()].push_back(text);
    }
  }

  Status take_settings(const Command& chosen, const std::string& section) {
    const bool named = common_.has_flag("--config");
    common_.config.path = named ? common_.flags.at("--config").back() : kDefaultConfigFile;
    Result<ConfigFile> file = read_config_file(common_.config.path);
    if (!file && file.error().errno_value == ENOENT && (!named || chosen.writes_config)) return {};
    const Status checked = file ? check_settings(*file, make_root_()) : file.error();
    if (!checked) {
      const Error& error = checked.error();
      return error.hint.empty() ? error.with_hint("to run without a configuration, add --config /dev/null") : error;
    }
    common_.config = *std::move(file);
    return apply_settings(chosen, section, common_);
  }

  Status take_options(const CLI::App& level, const Command& chosen) {
    const Command& command = *commands_.at(&level);
    for (const Option& option : command.options) {
      // An option given before the subcommand goes to the subcommand's option of the same name.
      TRY(take(level, option.name, own_option(chosen, option.name)));
    }
    for (const auto& [which, option] : common_options_) {
      if (own_option(command, option.name) != nullptr) continue;
      TRY(take(level, option.name, accepts(chosen, which) ? &option : own_option(chosen, option.name)));
    }
    return {};
  }

  Status take(const CLI::App& level, const std::string& name, const Option* target) {
    for (const std::string& text : level.get_option(name)->results()) {
      if (target == nullptr) {
        return Error{fmt::format("{} does not apply to '{}'", name, spelled(chosen_path())), help_hint()};
      }
      if (const Status taken = target->take(text); !taken) {
        const Error error = taken.error().within(name);
        return error.hint.empty() ? error.with_hint(help_hint()) : error;
      }
    }
    return {};
  }

  Command (*make_root_)();
  Command root_;
  CLI::App app_;
  CommonOptions common_;
  std::map<Common, Option> common_options_ = common_options(common_);
  std::map<const CLI::App*, const Command*> commands_;
};

}  // namespace

Result<Outcome> run_command_line(Command (*make_root)(), int argc, const char* const* argv) {
  return Parser(make_root).run(argc, argv);
}

}  // namespace rdmatop::cli
