#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "probes/registers/nics.hpp"
#include "probes/registers/register_tool.hpp"

/// What the subcommands of `ar` share.
namespace rdmatop::cli {

struct ArToolOptions {
  std::optional<std::string> path;
  Duration timeout = probes::RegisterTool::kDefaultTimeout;

  probes::RegisterTool tool() const { return probes::RegisterTool(path, timeout); }
};

/// `ar on` or `ar off`.
Command ar_switch_command(bool on);
Command ar_set_command();

Command ar_subcommand(std::string name, std::string summary);
void add_ar_tool_options(Command& command, ArToolOptions& options);

enum class ArPurpose { Read, Write };

struct SelectedNics {
  SnapshotPtr snapshot;
  std::vector<probes::Nic> nics;
};

/// The NICs that --device and --exclude pick, by RDMA name, PCI address or /dev/mst path.
Result<SelectedNics> select_ar_nics(const CommonOptions& common, ArPurpose purpose);

}  // namespace rdmatop::cli
