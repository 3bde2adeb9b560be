#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "catalog/drivers.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/sources.hpp"
#include "collector/netlink/rdma.hpp"
#include "core/text.hpp"
#include "report/snapshot_report.hpp"

namespace rdmatop::cli {
namespace {

Result<SnapshotPtr> snapshot_with_counters(const CommonOptions& common) {
  if (std::ranges::count(common.disabled, Reader::Counters) + std::ranges::count(common.disabled, Reader::Netlink) > 0)
    return Error{"this command needs the counters and netlink readers", "take them out of --disable"};
  return take_snapshot(common);
}

Result<Outcome> show_bound_counters(const CommonOptions& common) {
  const SnapshotPtr snapshot = TRY(snapshot_with_counters(common));
  TRY(print(common.json ? report::counters_json(*snapshot) : report::bound_counters_text(*snapshot, stdout_style())));
  return Outcome::Fine;
}

std::string binding_hint(int errno_value) {
  if (errno_value == EPERM) return "this needs root (CAP_NET_ADMIN)";
  if (errno_value == EBUSY) return "QPs are still bound; try again when their jobs have ended";
  return "binding by process needs Linux 5.9 or later";
}

Result<Outcome> set_binding(const CommonOptions& common, bool on) {
  if (common.filter.include.empty())
    return Error{"say which devices to change", "add --device NAME, or --device '*' for all"};
  const SnapshotPtr snapshot = TRY(snapshot_with_counters(common));
  for (const Device& device : snapshot->devices) {
    if (traits_of(device.driver).binds_counters && device.index) continue;
    return Error{fmt::format("{} cannot keep counters for each process; nothing was changed", device.name),
                 "only the mlx5 and ionic drivers can, through RDMA netlink"};
  }
  collector::RdmaNetlink netlink = TRY(collector::RdmaNetlink::open());
  for (const Device& device : snapshot->devices) {
    for (const Port& port : device.ports) {
      const std::string name = printable(port_name(device.name, port.number));
      const Status set = netlink.set_counting_by_process(*device.index, port.number, on);
      if (!set) return set.error().within(name).with_hint(binding_hint(set.error().errno_value));
      TRY(print(on ? fmt::format("{}: QPs made from now on are counted by process, until a reboot or: rdmatop counters "
                                 "unbind --device {}\n",
                                 name, shell_quote(device.name))
                   : fmt::format("{}: new QPs are no longer counted by process\n", name)));
    }
  }
  return Outcome::Fine;
}

Command binding_command(std::string name, std::string summary, bool on) {
  return {.name = std::move(name),
          .summary = std::move(summary),
          .common = {Common::Device, Common::Exclude, Common::SysfsRoot},
          .action = [on](const CommonOptions& common) { return set_binding(common, on); }};
}

}  // namespace

Command counters_command() {
  return {.name = "counters",
          .summary = "Show counters for each process, or make the driver keep them (mlx5, ionic)",
          .notes = "Each bound set makes reading its port's counters slower. Unbind when you are done.",
          .common = {Common::Json, Common::Device, Common::Exclude, Common::Replay, Common::SysfsRoot},
          .subcommands = {binding_command("bind", "Keep separate counters for each process's new QPs", true),
                          binding_command("unbind", "Stop keeping separate counters for new QPs", false)},
          .action = show_bound_counters};
}

}  // namespace rdmatop::cli
