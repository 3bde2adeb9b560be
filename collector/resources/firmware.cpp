#include "collector/resources/firmware.hpp"

#include "os/files.hpp"

namespace rdmatop::collector {

FirmwareHealth read_firmware_health(const std::string& sysfs_root, const std::string& pci_address) {
  const std::string folder = sysfs_root + "/kernel/debug/mlx5/" + pci_address;
  if (!path_exists(folder)) return {};
  const std::string create_qp = folder + "/commands/CREATE_QP/";
  return {.create_qp_failures = read_number(create_qp + "failed"),
          .last_create_qp_status = read_number(create_qp + "last_failed_mbox_status"),
          .last_create_qp_syndrome = read_number(create_qp + "last_failed_syndrome"),
          .pages = read_number(folder + "/pages/fw_pages_total"),
          .page_allocation_failures = read_number(folder + "/pages/fw_pages_alloc_failed")};
}

}  // namespace rdmatop::collector
