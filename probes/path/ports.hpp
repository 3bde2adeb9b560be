#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "core/device_filter.hpp"
#include "probes/fault.hpp"
#include "probes/path/path_settings.hpp"
#include "probes/probe_report.hpp"

namespace rdmatop::probes {

/// Which ports take part. Devices named in the filter are taken whatever NCCL_IB_HCA says.
struct PortSelection {
  DeviceFilter filter;
  HcaList hca;
  std::optional<int> port;

  bool may_admit(const std::string& device) const;
  bool admits(const std::string& device, int number) const;
};

struct PortInfo : ProbePort {
  bool atomics = false;
  bool grh_required = false;     ///< Even within an InfiniBand subnet, as on SR-IOV VFs.
  std::optional<Fault> problem;  ///< Why nothing can be sent through this port.

  bool down() const { return problem && problem->failure == ProbeFailure::PortDown; }
  static auto fields(auto& p) {
    return std::tie("device", p.device, "port", p.port, "link_layer", p.link_layer, "mtu", p.mtu, "lid", p.lid, "gid",
                    p.gid, "why", p.why, "atomics", p.atomics, "grh_required", p.grh_required, "problem", p.problem);
  }
};

/// Asks libibverbs alone. A device that cannot be opened is listed as its port 1, with the problem.
std::vector<PortInfo> list_ports(const PortSelection& selection, const GidRule& rule);

/// Checks only the names and opens nothing, so that a typing error is caught before a peer is contacted.
Status require_device(const PortSelection& selection);
/// Why `selection` gives no port on this host.
Error explain_no_port(const PortSelection& selection);

}  // namespace rdmatop::probes
