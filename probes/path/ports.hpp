#pragma once

#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "core/device_filter.hpp"
#include "probes/fault.hpp"
#include "probes/path/path_settings.hpp"
#include "probes/path/roles.hpp"
#include "probes/probe_report.hpp"

namespace rdmatop::probes {

/// Which ports take part. Devices named in the filter are taken whatever NCCL_IB_HCA says.
struct PortSelection {
  DeviceFilter filter;
  HcaList hca;
  std::optional<int> port;
  PortRoles roles;

  bool may_admit(const std::string& device) const;
  /// Unused ports are admitted, since the other end of their rail may be in use.
  bool admits(const std::string& device, int number) const;
  /// Data for a port that was named: its device in full, not by a glob or a prefix, and for a representor its number.
  PortRole role_of(const std::string& device, int number) const;
  bool has_data_port(const std::string& device) const;
  /// The ports that only their roles keep out: a phrase for each role.
  std::vector<std::string> skipped_by_role() const;
};

struct PortInfo : ProbePort {
  bool atomics = false;
  bool grh_required = false;     ///< Even within an InfiniBand subnet, as on SR-IOV VFs.
  std::optional<Fault> problem;  ///< Why nothing can be sent through this port.
  bool software = false;
  bool unused = false;  ///< By its role.
  /// These are 0 where unknown, as from an older listener.
  std::uint64_t subnet_prefix = 0;  ///< Of GID 0, on InfiniBand.
  std::uint16_t sm_lid = 0;

  bool down() const { return problem && problem->failure == ProbeFailure::PortDown; }
  static auto fields(auto& p) {
    return std::tie("device", p.device, "port", p.port, "link_layer", p.link_layer, "mtu", p.mtu, "lid", p.lid, "gid",
                    p.gid, "why", p.why, "atomics", p.atomics, "grh_required", p.grh_required, "problem", p.problem,
                    "software", p.software, "unused", p.unused, "rate", p.rate, "subnet_prefix", p.subnet_prefix,
                    "sm_lid", p.sm_lid);
  }
};

/// The RDMA driver as catalog/drivers names it; empty if unknown.
std::string_view driver_of(const std::string& device);

/// A device that cannot be opened is listed as its port 1, with the problem.
std::vector<PortInfo> list_ports(const PortSelection& selection, const GidRule& rule,
                                 const std::function<void(const std::string& device)>& opening = {});

/// Checks only the names and opens nothing, so that a typing error is caught before a peer is contacted.
Status require_device(const PortSelection& selection);
/// Why `selection` gives no port on this host.
Error explain_no_port(const PortSelection& selection);

}  // namespace rdmatop::probes
