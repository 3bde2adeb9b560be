#include "cli/probe_commands.hpp"

#include <fmt/format.h>

namespace rdmatop::cli {
namespace {

constexpr std::int64_t kMaxQueueSize = 1 << 24;

void add_nccl_override(Command& command, const std::string& flag, const char* value_name, const char* variable,
                       std::string_view what, std::vector<NcclSetting>& overrides) {
  command.add({flag, value_name, fmt::format("{}; overrides {}", what, variable),
               [&overrides, flag, variable](std::string_view text) {
                 overrides.insert(overrides.begin(), {variable, std::string(text), flag});
                 return Status();
               }});
}

}  // namespace

void NcclFlags::add_port_options(Command& command) {
  command.bounded("--like-pid", like_pid, 1, INT32_MAX, "Take the NCCL_IB_* settings of this running process");
  add_nccl_override(command, "--hca", "LIST", "NCCL_IB_HCA", "The ports to use", overrides);
  add_nccl_override(command, "--gid-index", "N", "NCCL_IB_GID_INDEX", "The RoCE GID", overrides);
}

void NcclFlags::add_class_options(Command& command) {
  add_nccl_override(command, "--tc", "N", "NCCL_IB_TC", "The traffic class", overrides);
  add_nccl_override(command, "--sl", "N", "NCCL_IB_SL", "The service level", overrides);
}

Result<probes::PathSettings> NcclFlags::read() const { return probes::read_path_settings(overrides, like_pid); }

void add_queue_options(Command& command, probes::QueueSizes& sizes, std::uint32_t min_depth) {
  command.bounded("--depth", sizes.depth, min_depth, kMaxQueueSize,
                  fmt::format("Create QPs with this max_send_wr and max_recv_wr (default {})", sizes.depth));
  command.bounded("--sge", sizes.scatter_entries, 1, kMaxQueueSize,
                  "Create QPs with this max_send_sge and max_recv_sge");
  command.bounded("--inline", sizes.inline_bytes, 0, kMaxQueueSize, "Create QPs with this max_inline_data");
}

}  // namespace rdmatop::cli
