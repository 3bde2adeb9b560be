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
  accepted.push_back(Common::Log);
  return accepted;
}

void Command::flag(std::string flag_name, bool& target, std::string help) {
  add({std::move(flag_name), "", std::move(help), [&target](std::string_view) {
         target = true;
         return Status();
       }});
}

Option& Command::arguments(const std::string& value_name, std::vector<std::string>& targets, std::string help) {
  const auto take = [&targets](std::string_view text) { return parse_value(text, targets.emplace_back()); };
  return add({value_name, value_name, std::move(help), take, true, true});
}

Option common_option(Common which, CommonOptions& target) {
  Command scratch;
  switch (which) {
    case Common::Json: scratch.flag("--json", target.json, "Print one JSON object"); break;
    case Common::Device:
      scratch.option("--device", "GLOB", target.filter.include, "Only these devices; repeat it or use commas");
      break;
    case Common::Exclude: scratch.option("--exclude", "GLOB", target.filter.exclude, "Never read these devices"); break;
    case Common::Interval:
      scratch.add({"--interval", "SECONDS", "Time between samples",
                   [&target](std::string_view text) { return parse_interval(text, target.interval); }});
      break;
    case Common::Replay:
      scratch.option("--replay", "PATH", target.replay, "Read a recording or a history folder, not this host");
      break;
    case Common::SysfsRoot:
      scratch.option("--sysfs-root", "DIR", target.sysfs_root, "The folder that holds class/infiniband (default /sys)");
      break;
    case Common::Disable:
      scratch.option("--disable", "READERS", target.disabled, "Turn these readers off; rdmatop info lists them");
      break;
    case Common::Log:
      scratch.flag("-v", target.log, "Log each file read, netlink call and program run to stderr");
      break;
  }
  return scratch.options.front();
}

}  // namespace rdmatop::cli
