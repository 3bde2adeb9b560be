#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/device.hpp"
#include "core/reader.hpp"
#include "core/time.hpp"
#include "core/trace.hpp"

namespace rdmatop {

struct ProbeRun;

enum class KernelEventKind { LinkDown, LinkUp, Firmware, CommandFailed, Pcie, Module };
constexpr auto enum_names(KernelEventKind) {
  return names("link_down", "link_up", "firmware", "command_failed", "pcie", "module");
}

/// A line of the kernel log about one of the devices.
struct KernelEvent {
  WallTime at;
  KernelEventKind kind = KernelEventKind::LinkDown;
  std::string device;
  std::string text;
};

enum class BlindspotKind {
  NoSysfs,
  NoNetlink,
  PidNamespace,
  NetNamespace,
  ProcessDetails,
  NoCgroups,
  NoVerbs,
  TooManyDevices,
  HiddenVfs
};
constexpr auto enum_names(BlindspotKind) {
  return names("no_sysfs", "no_netlink", "pid_namespace", "net_namespace", "process_details", "no_cgroups", "no_verbs",
               "too_many_devices", "hidden_vfs");
}

/// Something that cannot be seen from where rdmatop runs.
struct Blindspot {
  BlindspotKind kind = BlindspotKind::NoNetlink;
  std::string what;
  std::string hint;
};

/// Why a host shows no device.
struct Absence {
  std::string reason;
  std::string hint;
};

struct Gpus {
  std::uint64_t nvidia = 0;
  std::uint64_t amd = 0;
  bool peer_memory = false;     ///< nvidia_peermem or another peer-memory client is loaded.
  std::optional<bool> dma_buf;  ///< The kernel and the GPU driver can export GPU memory as DMA-BUF.
  bool data_direct = false;     ///< A ConnectX has a Data Direct function, as on GB200 and GB300.
};

/// One of devlink's health reporters for a NIC's firmware. Its counts start when the driver is bound.
struct HealthReporter {
  std::string pci_address;
  std::string device;  ///< The PCI address again, for a function that has had no RDMA device while we watched.
  std::string name;    ///< "fw" or "fw_fatal".
  bool in_error = false;
  std::uint64_t errors = 0, recoveries = 0;
  std::optional<WallTime> dumped_at;  ///< The first error's time, where the driver saved a dump.

  bool fatal() const { return name == "fw_fatal"; }
};

struct Host {
  std::string name, kernel_release, boot_id;
  std::optional<std::uint64_t> max_map_count;
  Gpus gpus;
  std::vector<Blindspot> blindspots;
  ReaderSet disabled_readers;
  std::optional<Absence> absence;  ///< Set exactly when there is no device.
  /// The latest ones, oldest first. Unknown unless Demand::host_checks is set and the log is readable.
  std::optional<std::vector<KernelEvent>> kernel_events;
  std::vector<HealthReporter> health;
};

/// The last outcome of one worker thread: "host", "devlink", "registers", "links", "trace", or a device's "ports",
/// "netdev" or "resources".
struct ReaderStatus {
  std::string reader;
  std::string device;
  bool ok = true;
  std::string error;
  Duration took{};
  std::optional<WallTime> last_success;
};

/// Everything known about one host at one moment, raw. Immutable once published.
struct Snapshot {
  MonoTime taken_at;
  WallTime wall_time;
  Host host;
  std::vector<Device> devices;  ///< In natural order.
  std::vector<ReaderStatus> readers;
  std::shared_ptr<const ProbeRun> probes;  ///< The latest run, if any.
  bool probing = false;
  std::optional<Trace> trace;              ///< Only while tracing.
  std::optional<WallTime> sampling_since;  ///< Another value shows that the process was restarted.

  const Device* find_device(std::string_view name) const;
  bool has_blindspot(BlindspotKind kind) const;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

}  // namespace rdmatop
