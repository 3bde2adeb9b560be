#include "cli/command.hpp"

#include <algorithm>

namespace rdmatop::cli {
namespace {

constexpr Duration kShortestInterval = 10ms;

Status parse_interval(std::string_view text, std::optional<Duration>& interval) {
  TRY(parse_value(text, interval));
  if (*interval < kShortestInterval) return Error{"the shortest interval is 0.01 seconds"};
  return {};
}

}  // namespace

Option& Command::add(Option added) { return options.emplace_back(std::move(added)); }

std::vector<Common> Command::accepted_common() const {
  std::vector<Common> accepted = common;
  if (std::ranges::count(common, Common::SysfsRoot) > 0) accepted.push_back(Common::Disable);
  accepted.push_back(Common::Config);
  accepted.push_back(Common::Log);
  return accepted;
}

Option& Command::flag(std::string flag_name, bool& target, std::string help) {
  return add({std::move(flag_name), "", std::move(help), [&target](std::string_view) {
                target = true;
                return Status();
              }});
}

Option& Command::arguments(const std::string& value_name, std::vector<std::string>& targets, std::string help) {
  const auto take = [&targets](std::string_view text) { return parse_value(text, targets.emplace_back()); };
  return add({value_name, value_name, std::move(help), take, true, true});
}

std::map<Common, Option> common_options(CommonOptions& target) {
  Command all;
  const auto take_interval = [&target](std::string_view text) { return parse_interval(text, target.interval); };
  return {
      {Common::Json, all.flag("--json", target.json, "Print one JSON object")},
      {Common::Device,
       all.option("--device", "GLOB", target.filter.include, "Only these devices; repeat it or use commas")},
      {Common::Exclude, all.option("--exclude", "GLOB", target.filter.exclude, "Never read these devices")},
      {Common::Interval, {"--interval", "SECONDS", "Time between samples", take_interval}},
      {Common::Replay,
       all.option("--replay", "PATH", target.replay, "Read a recording or a history folder, not this host")},
      {Common::SysfsRoot,
       all.option("--sysfs-root", "DIR", target.sysfs_root, "The folder that holds class/infiniband (default /sys)")},
      {Common::Disable,
       all.option("--disable", "READERS", target.disabled, "Turn these readers off; rdmatop info lists them")},
      {Common::Config, all.option("--config", "FILE", target.config.path,
                                  std::string("Read settings from this file (default ") + kDefaultConfigFile + ")")},
      {Common::Log, all.flag("-v", target.log, "Log each file read, netlink call and program run to stderr")}};
}

}  // namespace rdmatop::cli
