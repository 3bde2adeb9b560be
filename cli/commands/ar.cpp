#include <fmt/format.h>

#include <algorithm>

#include "cli/ar_nics.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "probes/registers/routing.hpp"
#include "report/routing.hpp"

namespace rdmatop::cli {
namespace {

enum class ArExpectation { On, Off };
constexpr auto enum_names(ArExpectation) { return names("on", "off"); }

struct ArCheckOptions {
  ArToolOptions tool;
  ArExpectation expect = ArExpectation::On;
};

Result<std::vector<NicRouting>> read_ar_nics(const CommonOptions& common, const ArToolOptions& options) {
  const SelectedNics selected = TRY(select_ar_nics(common, ArPurpose::Read));
  const probes::RegisterTool tool = options.tool();
  std::vector<NicRouting> nics;
  for (const probes::Nic& nic : selected.nics) {
    show_progress("reading " + nic.identity.name);
    nics.push_back(probes::read_routing(tool, nic));
  }
  show_progress("");
  return nics;
}

/// One for each reason, naming the NICs that share it.
std::vector<Error> ar_read_failures(const std::vector<NicRouting>& nics) {
  std::map<std::string, std::pair<Error, std::vector<std::string>>> by_message;
  for (const NicRouting& nic : nics) {
    if (nic.adaptive_routing != AdaptiveRouting::Unknown) continue;
    by_message[nic.why.message].first = nic.why;
    by_message[nic.why.message].second.push_back(nic.name);
  }
  std::vector<Error> failures;
  failures.reserve(by_message.size());
  for (const auto& [message, failure] : by_message)
    failures.push_back(failure.first.within(join(failure.second, ", ")));
  return failures;
}

Status require_all_read(const std::vector<NicRouting>& nics) {
  const std::vector<Error> failures = ar_read_failures(nics);
  if (failures.empty()) return {};
  std::for_each(failures.begin(), failures.end() - 1, print_error);
  return failures.back();
}

Result<Outcome> run_ar_show(const CommonOptions& common, const ArToolOptions& options) {
  const std::vector<NicRouting> nics = TRY(read_ar_nics(common, options));
  TRY(print(common.json ? report::routing_json(nics) : report::routing_text(nics, stdout_style())));
  TRY(require_all_read(nics));
  return Outcome::Fine;
}

Result<Outcome> run_ar_check(const CommonOptions& common, const ArCheckOptions& options) {
  const bool on = options.expect == ArExpectation::On;
  const std::vector<NicRouting> nics = TRY(read_ar_nics(common, options.tool));
  TRY(print(common.json ? report::routing_json(nics, on) : report::routing_check_text(nics, on, stdout_style())));
  const auto any_that = [&](bool passes) {
    return std::any_of(nics.begin(), nics.end(), [&](const NicRouting& nic) { return nic.meets(on) == passes; });
  };
  const Status read = require_all_read(nics);
  if (any_that(false)) {
    if (!read) print_error(read.error());
    return Outcome::FaultFound;
  }
  if (!read) return read.error();
  if (!any_that(true))
    return Error{"nothing was checked: no selected device is a ConnectX on Ethernet",
                 "'rdmatop snapshot' lists the devices; choose among them with --device"};
  return Outcome::Fine;
}

Command ar_show_command(std::string name, std::string summary) {
  Command command = ar_subcommand(std::move(name), std::move(summary));
  add_ar_tool_options(command, command.runs(run_ar_show));
  return command;
}

Command ar_check_command() {
  Command command = ar_subcommand("check", "Exit with 1 unless every NIC is as expected, as after a reboot");
  auto& options = command.runs(run_ar_check);
  command.option("--expect", "on|off", options.expect, "The state that every ConnectX should have").required = true;
  add_ar_tool_options(command, options.tool);
  return command;
}

}  // namespace

Command ar_command() {
  Command command = ar_show_command("ar", "Show or change adaptive routing on ConnectX NICs (ROCE_ACCL)");
  command.notes =
      "Needs root, and mlxreg or mstreg. --device also takes a PCI address or a /dev/mst path. Examples:\n"
      "  rdmatop ar\n"
      "  rdmatop ar on --device 'mlx5_*' --dry-run\n"
      "  rdmatop ar set roce_tx_window_en=1 --device mlx5_0\n"
      "  rdmatop ar check --expect on";
  command.subcommands = {ar_show_command("show", "Show every NIC's settings, and where they differ (the default)"),
                         ar_switch_command(true), ar_switch_command(false), ar_set_command(), ar_check_command()};
  return command;
}

}  // namespace rdmatop::cli
