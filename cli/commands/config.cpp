#include <fcntl.h>
#include <fmt/format.h>

#include <cerrno>
#include <filesystem>

#include "catalog/port_roles.hpp"
#include "cli/analysis_options.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/routing_job.hpp"
#include "cli/service_history.hpp"
#include "cli/settings.hpp"
#include "cli/sources.hpp"
#include "os/files.hpp"
#include "report/settings.hpp"

namespace rdmatop::cli {
namespace {

using report::SettingInForce;

constexpr const char* kServiceEnvironment = "/etc/default/rdmatop";

struct ConfigOptions {
  bool dry_run = false;
  std::optional<std::string> history;
  analysis::AnalyzerOptions analysis;
  RoutingOptions routing;
};

Status require_good_host(const SnapshotPtr& snapshot) {
  constexpr const char* kHint = "run it on a good host, or leave that device out with --exclude";
  const analysis::AssessmentPtr assessment = analysis::Analyzer().update(snapshot);
  for (const Finding& finding : assessment->findings) {
    if (finding.drain) return Error{"this host has a fault: " + finding.summary, kHint};
  }
  for (const Device& device : snapshot->devices) {
    if (device.stale) return Error{device.name + " does not answer", kHint};
  }
  return {};
}

std::string expected_state_toml(const Snapshot& snapshot, const CommonOptions& common, const RoutingOptions& routing) {
  std::string text = fmt::format(
      "# Settings of rdmatop. Keys are the names of flags, and a flag wins over its key.\n"
      "# The expected state is that of {}.\n",
      printable(snapshot.host.name));
  const auto add = [&](const std::string& key, const std::vector<std::string>& values) {
    if (!values.empty()) text += fmt::format("{} = {}\n", key, toml_value(values));
  };
  add("device", common.filter.include);
  add("exclude", common.filter.exclude);
  if (routing.wanted()) add("registers", {"true"});
  if (routing.tool) add("registers-tool", {*routing.tool});
  if (const auto nics = std::ranges::count_if(snapshot.devices, is_nic); nics > 0)
    add("expect-devices", {std::to_string(nics)});
  const std::vector<analysis::Expectation> met = analysis::expectations_met_by(snapshot.devices);
  for (const analysis::Property property : all_of_enum<analysis::Property>()) {
    std::vector<std::string> values;
    for (const analysis::Expectation& each : met) {
      if (each.property == property) values.push_back(each.text());
    }
    add("expect-" + std::string(name_of(property)), values);
  }
  return text;
}

Status create_config_file(const std::string& path, std::string_view text) {
  std::error_code ignored;
  std::filesystem::create_directories(parent_path(path), ignored);
  const Result<UniqueFd> file = create_new_file(path);
  if (!file) {
    return file.error().with_hint("--dry-run only prints the settings, and --config names another file");
  }
  const Status written = write_all(file->get(), text);
  if (!written) ::unlink(path.c_str());
  return written ? written : written.error().within(path);
}

Result<Outcome> run_config_init(const CommonOptions& common, const ConfigOptions& options) {
  collector::SamplerJobs jobs = basic_jobs();
  add_routing_job(options.routing, jobs);
  const SnapshotPtr snapshot = TRY(take_snapshot(common, {.interval = 1h, .host_checks = true}, std::move(jobs)));
  TRY(require_good_host(snapshot));
  const std::string text = expected_state_toml(*snapshot, common, options.routing);
  // Another host's state must not become this host's configuration by default.
  const bool of_other_host = common.sysfs_root || common.replay;
  const bool writes = !options.dry_run && (!of_other_host || common.has_flag("--config"));
  if (writes) TRY(create_config_file(common.config.path, text));
  TRY(print(text));
  if (writes) note("wrote " + common.config.path);
  if (!writes && !options.dry_run) note("nothing was written; --config names the file to write");
  return Outcome::Fine;
}

/// The unit puts these on the service's command line, where no other command sees them.
void add_service_arguments(std::vector<SettingInForce>& settings) {
  const std::string text = read_file(kServiceEnvironment).value_or("");
  std::size_t number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    if (!trim(line).starts_with("ARGS=")) continue;
    std::string arguments(trim(line).substr(trim(line).find('=') + 1));
    std::erase(arguments, '"');
    if (!arguments.empty()) settings.push_back({"service", "ARGS", {arguments}, kServiceEnvironment, number});
  }
}

std::vector<SettingInForce> settings_in_force(const CommonOptions& common) {
  std::vector<SettingInForce> settings;
  for (const auto& [flag, values] : common.flags) {
    if (flag != "--config" && flag != "--json" && flag != "-v")
      settings.push_back({"", flag.substr(2), values, "command line"});
  }
  for (const ConfigEntry& entry : common.config.entries) {
    if (!is_overridden(entry, common))
      settings.push_back({entry.command, entry.key, entry.values, common.config.path, entry.line});
  }
  for (const auto& [key, value] : {std::pair("history", kServiceHistory), std::pair("sysfs-root", "/sys")}) {
    const auto sets_it = [name = key](const SettingInForce& s) { return s.key == name && s.command.empty(); };
    if (std::ranges::none_of(settings, sets_it)) settings.push_back({"", key, {value}, "default"});
  }
  add_service_arguments(settings);
  std::ranges::stable_sort(settings, {}, &SettingInForce::command);
  return settings;
}

Result<Outcome> run_config_show(const CommonOptions& common, const ConfigOptions& /*options*/) {
  const std::vector<SettingInForce> settings = settings_in_force(common);
  std::string text = common.config.exists ? "" : fmt::format("# There is no {}.\n", printable(common.config.path));
  std::string section;
  for (const SettingInForce& setting : settings) {
    std::string line = fmt::format("{} = {}", setting.key, toml_value(setting.values));
    if (setting.command == "service") {
      text += "\n# Only the service has these flags. Move them to the configuration, so that doctor judges alike.\n";
      line.insert(0, "# ");
    } else if (std::exchange(section, setting.command) != setting.command) {
      std::string dotted = section;
      std::ranges::replace(dotted, ' ', '.');
      text += fmt::format("\n[{}]\n", dotted);
    }
    text += fmt::format("{:<40}  # {}{}\n", line, printable(setting.source),
                        setting.line ? fmt::format(", line {}", *setting.line) : "");
  }
  TRY(print(common.json ? report::settings_json(common.config.path, common.config.exists, settings) : text));
  return Outcome::Fine;
}

Command config_init_command() {
  Command command{
      .name = "init",
      .summary = "Write the configuration file, with this host's state as the expected one",
      .notes =
          "Run it as root on a good host, and copy the file to the others of its kind. With --registers it\n"
          "adds adaptive routing. It refuses a host with a fault, and never overwrites a file.",
      .common = {Common::Device, Common::Exclude, Common::Replay, Common::SysfsRoot},
      .writes_config = true};
  ConfigOptions& options = command.runs(run_config_init);
  command.flag("--dry-run", options.dry_run, "Only print the settings");
  add_routing_options(command, options.routing);
  return command;
}

Command config_show_command() {
  Command command{.name = "show",
                  .summary = "Check the configuration, and print each setting in force with where it is from",
                  .notes = "What is not listed has the default that a command's --help gives.",
                  .common = {Common::Json, Common::Device, Common::Exclude, Common::Interval, Common::SysfsRoot}};
  ConfigOptions& options = command.runs(run_config_show);
  add_history_option(command, options.history);
  add_analysis_options(command, options.analysis);
  return command;
}

}  // namespace

Command config_command() {
  return {.name = "config",
          .summary = "Write or show the configuration that every command reads",
          .subcommands = {config_init_command(), config_show_command()}};
}

}  // namespace rdmatop::cli
