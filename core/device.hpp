#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/owner.hpp"
#include "core/port.hpp"
#include "core/qp.hpp"
#include "core/routing.hpp"

namespace rdmatop {

/// Named as the kernel names them.
enum class ResourceKind { Qp, Cq, Mr, Pd, Srq, Context, CmId };
constexpr auto enum_names(ResourceKind) { return names("qp", "cq", "mr", "pd", "srq", "ctx", "cm_id"); }

struct Resource {
  std::optional<std::uint64_t> used;
  std::optional<std::uint64_t> limit;  ///< What the device advertises, which can be more than it can create.
};

struct Resources {
  std::array<Resource, kEnumNames<ResourceKind>.size()> by_kind;
  MonoTime read_at;

  Resource& operator[](ResourceKind kind) { return by_kind[static_cast<std::size_t>(kind)]; }
  const Resource& operator[](ResourceKind kind) const { return by_kind[static_cast<std::size_t>(kind)]; }
};

/// The largest that a device allows. 0 is unknown.
struct SizeLimits {
  std::uint64_t qp_entries = 0, scatter_entries = 0, cq_entries = 0, srq_entries = 0, mr_bytes = 0;
};

/// What a PCI function's Advanced Error Reporting has counted since boot.
struct AerCounts {
  std::uint64_t corrected = 0;  ///< Only errors of the link itself.
  std::uint64_t nonfatal = 0, fatal = 0;
};

/// A root port, or a port of a PCIe switch.
struct PciBridge {
  std::string address;
  std::optional<double> gigatransfers, max_gigatransfers;
  std::optional<std::uint64_t> width, max_width;
  std::optional<AerCounts> aer;
};

struct PciFunction {
  std::string address;         ///< 0000:1a:00.0
  std::string parent_address;  ///< The physical function, for a VF whose parent is visible.
  bool virtual_function = false;
  std::optional<std::uint64_t> vendor_id, device_id, numa_node;
  std::optional<double> gigatransfers, max_gigatransfers;  ///< GT/s per lane.
  std::optional<std::uint64_t> width, max_width;
  /// The switch ports between the NIC and a GPU that redirect peer-to-peer traffic. Unknown without root.
  std::optional<std::vector<std::string>> acs_bridges;
  bool sub_function = false;     ///< An SF, for which all else here describes the function that it is part of.
  std::uint64_t hidden_vfs = 0;  ///< Its VFs whose RDMA device is in another network namespace.
  /// These two only with Demand::host_checks. The bridges above it, from the root port down.
  std::vector<PciBridge> bridges;
  std::optional<AerCounts> aer;
};

/// "0000:1a:00": what the functions of one card, and their VFs, have in common.
inline std::string card_of(const PciFunction& function) {
  const std::string& physical = function.parent_address.empty() ? function.address : function.parent_address;
  return physical.substr(0, physical.rfind('.'));
}

/// From mlx5's debugfs, which needs root.
struct FirmwareHealth {
  std::optional<std::uint64_t> create_qp_failures, last_create_qp_status, last_create_qp_syndrome;
  std::optional<std::uint64_t> pages, page_allocation_failures;  ///< Host memory given to the firmware (ICM).
  /// QPs and DC targets that the firmware has and the kernel does not list. An estimate; at least those traced.
  std::optional<std::uint64_t> devx_qps;
  /// The count, DEVX QPs included, at which a trial creation was refused: the device's real limit.
  std::optional<std::uint64_t> refused_at_qps;
  bool full = false;  ///< That trial was refused, and no QP has been destroyed since.

  /// MLX5_CMD_STAT_LIM_ERR and MLX5_CMD_STAT_NO_RES_ERR in the kernel's mlx5/device.h.
  static constexpr std::uint64_t kLimitsExceeded = 0x8, kNoResources = 0xf;
  /// Whether the last CREATE_QP that failed did so for lack of room, or for a reason that is not known.
  bool last_refusal_was_for_room() const {
    const std::uint64_t status = last_create_qp_status.value_or(kLimitsExceeded);
    return status == kLimitsExceeded || status == kNoResources;
  }
};

struct Device {
  std::string name;
  /// The RDMA driver, whatever the device is called: mlx5, mlx4, rxe, bnxt_re, efa, ionic, irdma, hns, erdma, hfi1...
  /// Empty where unknown.
  std::string driver;
  /// The kernel's index. It survives a rename, and is new when a device is added again.
  std::optional<std::uint32_t> index;
  std::string node_guid, firmware_version, board_id, hca_type;
  bool iwarp = false;
  /// An NVSwitch management function: it carries no job traffic and its counters are not read.
  bool management_only = false;
  std::optional<PciFunction> pci;

  /// A read has not returned; what is here is from `read_at`, or missing.
  bool stale = false;
  MonoTime read_at;

  std::vector<Port> ports;
  std::vector<Counter> counters;  ///< Those of the whole device.
  Resources resources;
  std::vector<Owner> owners;  ///< Most QPs first.
  FirmwareHealth firmware;
  std::optional<RoutingState> routing;  ///< Only where register reads were asked for.

  std::shared_ptr<const QpTable> qp_table;  ///< Null unless a Demand asks for QPs.
  std::vector<Qp> watched_qps;              ///< Demand::watched_qps, read for this Snapshot.
  std::vector<Srq> srqs;                    ///< Only while a Demand asks for QPs.

  /// Null unless tracing: every QP that it knows, DEVX QPs too, with its path but without its state.
  std::shared_ptr<const QpTable> traced_qps;

  std::string parent;        ///< For an SMI device, the NIC whose planes its ports are.
  std::vector<Port> planes;  ///< The ports of this NIC's SMI device.
  /// Where debugfs cannot be read: the objects in the owners' cgroups that the kernel does not list.
  std::optional<std::uint64_t> devx_qps_at_most;
  bool switchdev = false;   ///< Decided with the ports' roles, like the next.
  bool assignable = false;  ///< A VF or SF that this host gives to pods and virtual machines.

  /// Whether a process has a QP on it. An open context says nothing, since NCCL opens every device.
  bool in_use() const {
    return std::ranges::any_of(owners, [](const Owner& o) { return o.kind != OwnerKind::Kernel && o.qps > 0; });
  }

  const Port* find_port(int number) const {
    for (const Port& port : ports) {
      if (port.number == number) return &port;
    }
    return nullptr;
  }
};

}  // namespace rdmatop
