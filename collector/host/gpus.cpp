#include "collector/host/gpus.hpp"

#include "core/text.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {
namespace {

constexpr std::uint64_t kNvidia = 0x10de;
constexpr std::uint64_t kAmd = 0x1002;

/// Only NVIDIA's open kernel module exports DMA-BUF, and only the closed one taints the kernel as proprietary.
std::optional<bool> nvidia_exports_dma_buf(const std::string& sysfs_root) {
  if (const auto taint = read_attribute(sysfs_root + "/module/nvidia/taint")) return !contains(*taint, "P");
  if (const auto version = read_attribute("/proc/driver/nvidia/version")) return contains(*version, "Open Kernel");
  return path_exists(sysfs_root + "/module/nvidia") ? std::nullopt : std::optional(false);
}

}  // namespace

Gpus read_gpus(const std::string& sysfs_root, const std::string& kernel_release) {
  Gpus gpus;
  const std::string folder = sysfs_root + "/bus/pci/devices/";
  for (const std::string& address : list_directory(folder).value_or({})) {
    const std::uint64_t base_class = read_number(folder + address + "/class").value_or(0) >> 16;
    if (base_class != 0x03 && base_class != 0x12) continue;  // Display controllers and accelerators.
    const auto vendor = read_number(folder + address + "/vendor");
    gpus.nvidia += vendor == kNvidia ? 1 : 0;
    gpus.amd += vendor == kAmd ? 1 : 0;
  }
  for (const char* module : {"nvidia_peermem", "nv_peer_mem", "efa_nv_peermem"}) {
    gpus.peer_memory = gpus.peer_memory || path_exists(sysfs_root + "/module/" + module);
  }
  gpus.peer_memory = gpus.peer_memory || !list_directory(sysfs_root + "/kernel/mm/memory_peers").value_or({}).empty();
  if (gpus.nvidia + gpus.amd == 0) return gpus;
  gpus.dma_buf = gpus.nvidia > 0 ? nvidia_exports_dma_buf(sysfs_root) : path_exists(sysfs_root + "/module/amdgpu");
  // Verbs take DMA-BUF from Linux 5.12; an older kernel may have it backported.
  if (gpus.dma_buf == true && natural_less(kernel_release, "5.12")) gpus.dma_buf.reset();
  return gpus;
}

}  // namespace rdmatop::collector
