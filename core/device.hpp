#pragma once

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

struct PciFunction {
  std::string address;         ///< 0000:1a:00.0
  std::string parent_address;  ///< The physical function, for a VF whose parent is visible.
  bool virtual_function = false;
  std::optional<std::uint64_t> vendor_id, device_id, numa_node;
  std::optional<double> gigatransfers, max_gigatransfers;  ///< GT/s per lane.
  std::optional<std::uint64_t> width, max_width;
  /// The bridges above the NIC that redirect peer-to-peer traffic. Unknown without root.
  std::optional<std::vector<std::string>> acs_bridges;
};

/// From mlx5's debugfs, which needs root.
struct FirmwareHealth {
  std::optional<std::uint64_t> create_qp_failures, last_create_qp_status, last_create_qp_syndrome;
  std::optional<std::uint64_t> pages, page_allocation_failures;  ///< Host memory given to the firmware (ICM).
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

  const Port* find_port(int number) const {
    for (const Port& port : ports) {
      if (port.number == number) return &port;
    }
    return nullptr;
  }
};

}  // namespace rdmatop
