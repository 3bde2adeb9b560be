#pragma once

#include <optional>
#include <vector>

#include "cli/command.hpp"
#include "probes/path/path_settings.hpp"
#include "probes/transports.hpp"

/// The subcommands of `probe`, and the options that they share.
namespace rdmatop::cli {

Command probe_listen_command();
Command probe_mesh_command();
Command probe_capacity_command();

/// Where NCCL's variables come from, beside the environment.
struct NcclFlags {
  std::vector<NcclSetting> overrides;
  std::optional<int> like_pid;

  /// --hca, --gid-index and --like-pid: what each end decides for itself.
  void add_port_options(Command& command);
  /// --tc and --sl
  void add_class_options(Command& command);
  Result<probes::PathSettings> read() const;
};

void add_queue_options(Command& command, probes::QueueSizes& sizes, std::uint32_t min_depth);

}  // namespace rdmatop::cli
