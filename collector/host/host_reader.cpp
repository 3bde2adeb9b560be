#include "collector/host/host_reader.hpp"

#include <sys/utsname.h>

#include "collector/sysfs/pci.hpp"
#include "core/text.hpp"
#include "os/files.hpp"
#include "os/log.hpp"

namespace rdmatop::collector {
namespace {

/// Only NVIDIA's open kernel module exports DMA-BUF, and only the closed one taints the kernel as proprietary.
std::optional<bool> nvidia_exports_dma_buf(const std::string& sysfs_root) {
  if (const auto taint = read_attribute(sysfs_root + "/module/nvidia/taint")) return !contains(*taint, "P");
  if (const auto version = read_attribute("/proc/driver/nvidia/version")) return contains(*version, "Open Kernel");
  return path_exists(sysfs_root + "/module/nvidia") ? std::nullopt : std::optional(false);
}

/// The GPUs on the PCI bus, and the ways in which a NIC could reach their memory.
Gpus read_gpus(const std::string& sysfs_root, const std::string& kernel_release) {
  Gpus gpus;
  const std::string folder = sysfs_root + "/bus/pci/devices/";
  for (const std::string& address : list_directory(folder).value_or({})) {
    const PciKind kind = pci_kind(folder + address);
    gpus.nvidia += kind == PciKind::NvidiaGpu ? 1 : 0;
    gpus.amd += kind == PciKind::AmdGpu ? 1 : 0;
    gpus.data_direct = gpus.data_direct || kind == PciKind::DataDirect;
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

}  // namespace

HostReader::HostReader(std::string sysfs_root, DeviceFilter filter, ReaderSet disabled)
    : sysfs_root_(std::move(sysfs_root)),
      filter_(std::move(filter)),
      reading_{.host = {.disabled_readers = std::move(disabled)}} {}

Status HostReader::read(const Demand& demand) {
  constexpr Duration kGpuPeriod = 1min;
  Host& host = reading_.host;
  if (utsname system{}; ::uname(&system) == 0) {
    host.name = system.nodename;
    host.kernel_release = system.release;
  }
  if (host.boot_id.empty()) host.boot_id = read_attribute("/proc/sys/kernel/random/boot_id").value_or("");
  host.max_map_count = read_number("/proc/sys/vm/max_map_count");
  if (demand.host_checks) {
    if (!host.disabled_readers.contains(Reader::Gpus) && gpus_.due(kGpuPeriod))
      host.gpus = read_gpus(sysfs_root_, host.kernel_release);
    if (!host.disabled_readers.contains(Reader::KernelLog))
      reading_.kernel_events = logged("read", "/dev/kmsg", [&] { return kernel_log_.read(); });
  }

  auto discovery = discover_devices(sysfs_root_, filter_, host.disabled_readers);
  if (discovery) reading_.discovery = std::move(*discovery);
  if (!reading_.discovery.devices.empty()) {
    host.absence.reset();
  } else if (!discovery) {
    host.absence = {"the RDMA devices cannot be listed: " + discovery.error().message,
                    "check the permissions of that folder"};
  } else if (!host.absence || absence_.due(slow_period(demand))) {
    host.absence = explain_absence(sysfs_root_, reading_.discovery);
  }
  return discovery ? Status() : discovery.error();
}

}  // namespace rdmatop::collector
