#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/probe_failure.hpp"

namespace rdmatop::diagnosis {

struct TestedPath {
  std::string from, to;  ///< Ports; the same one in loopback.
  bool same_rail = true;
  std::optional<ProbeFailure> failure;
  bool infiniband = false;
  bool link_rates_differ = false;
};

/// These come from the process or from the host's settings, whatever state the NIC and the fabric are in.
bool comes_before_any_traffic(ProbeFailure failure);

/// The positions of the failed paths that run between two InfiniBand fabrics, each of which works. This finds fabrics
/// that have the same subnet prefix and the same LID for their subnet managers.
std::vector<std::size_t> find_paths_between_fabrics(const std::vector<TestedPath>& paths);

/// What the pattern of failed paths points to: a port, a rail, or a fabric that blocks traffic across rails.
std::vector<std::string> draw_conclusions(std::vector<TestedPath> paths);

}  // namespace rdmatop::diagnosis
