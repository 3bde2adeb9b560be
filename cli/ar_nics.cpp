#include "cli/ar_nics.hpp"

#include <algorithm>
#include <mutex>

#include "cli/output.hpp"
#include "cli/sources.hpp"
#include "core/text.hpp"

namespace rdmatop::cli {

Command ar_subcommand(std::string name, std::string summary) {
  return {.name = std::move(name),
          .summary = std::move(summary),
          .common = {Common::Json, Common::Device, Common::Exclude, Common::SysfsRoot}};
}

void add_ar_tool_options(Command& command, ArToolOptions& options) {
  command.option("--tool", "PATH", options.path, "The mlxreg or mstreg to run (default: from PATH)");
  command.option("--timeout", "SECONDS", options.timeout, "How long each run of the tool may take (default 15)");
}

Result<SelectedNics> select_ar_nics(const CommonOptions& common, ArPurpose purpose) {
  const std::vector<std::string>& wanted = common.filter.include;
  const bool by_address = std::any_of(wanted.begin(), wanted.end(), probes::is_nic_address);
  if (by_address && !common.filter.exclude.empty()) {
    return Error{"--exclude cannot be used where --device gives an address", "list only the NICs that you want"};
  }
  CommonOptions sampled = common;
  // Any device may be the one at an address, or share its PCI function with one that is to be written.
  if (by_address || purpose == ArPurpose::Write) sampled.filter.include.clear();
  Result<SnapshotPtr> snapshot = take_snapshot(sampled);
  // A NIC has its registers even while the RDMA driver is not loaded.
  if (!snapshot && !by_address) return snapshot.error();
  SelectedNics selected{std::move(snapshot).value_or(std::make_shared<Snapshot>())};
  probes::NicSelection picked =
      TRY(probes::select_nics(*selected.snapshot, common.filter, common.sysfs_root.value_or("/sys")));
  selected.nics = std::move(picked.nics);
  // A write that is confirmed on a terminal selects twice.
  static std::once_flag told;
  if (!picked.skipped.empty())
    std::call_once(told, note, "skipped, having no data port: " + join(picked.skipped, ", "));
  return selected;
}

}  // namespace rdmatop::cli
