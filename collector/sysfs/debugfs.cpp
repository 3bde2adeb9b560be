#include "collector/sysfs/debugfs.hpp"

#include <algorithm>

#include "catalog/drivers.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {
namespace {

struct CommandCounts {
  std::uint64_t succeeded = 0;
  std::uint64_t unanswered = 0;  ///< Timed out, or never sent because the NIC had failed.
};

std::optional<CommandCounts> read_command_counts(const std::string& folder, const char* command) {
  const std::string path = folder + "/commands/" + command;
  const auto answered = read_number(path + "/n");
  if (!answered) return std::nullopt;
  const std::uint64_t failed = read_number(path + "/failed").value_or(0);
  const std::uint64_t refused = std::min(failed, read_number(path + "/failed_mbox_status").value_or(failed));
  return CommandCounts{*answered - std::min(*answered, refused), failed - refused};
}

std::optional<std::uint64_t> count_live(const std::string& folder, const char* create, const char* destroy) {
  // In this order, a QP that comes or goes meanwhile can only lower the count.
  const auto created = read_command_counts(folder, create);
  const auto destroyed = read_command_counts(folder, destroy);
  if (!created || !destroyed) return std::nullopt;
  // A reset destroys what the driver could not.
  return created->succeeded - std::min(created->succeeded, destroyed->succeeded + destroyed->unanswered);
}

}  // namespace

bool has_debugfs(const DeviceLocation& location, const Device& device) {
  return traits_of(device.driver).connectx && device.pci && !device.pci->sub_function && device.parent.empty() &&
         location.enabled(Reader::Debugfs);
}

std::string debugfs_folder(const std::string& sysfs_root, const std::string& pci_address) {
  return sysfs_root + "/kernel/debug/mlx5/" + pci_address;
}

FirmwareHealth read_firmware_health(const std::string& folder) {
  if (!path_exists(folder)) return {};
  const std::string create_qp = folder + "/commands/CREATE_QP/";
  return {.create_qp_failures = read_number(create_qp + "failed"),
          .last_create_qp_status = read_number(create_qp + "last_failed_mbox_status"),
          .last_create_qp_syndrome = read_number(create_qp + "last_failed_syndrome"),
          .pages = read_number(folder + "/pages/fw_pages_total"),
          .page_allocation_failures = read_number(folder + "/pages/fw_pages_alloc_failed")};
}

std::optional<std::uint64_t> count_firmware_qps(const std::string& folder) {
  const auto qps = count_live(folder, "CREATE_QP", "DESTROY_QP");
  return qps ? std::optional(*qps + count_live(folder, "CREATE_DCT", "DESTROY_DCT").value_or(0)) : std::nullopt;
}

}  // namespace rdmatop::collector
