#pragma once

#include <string>
#include <vector>

#include "probes/path/ports.hpp"

/// Which port is probed against which.
namespace rdmatop::probes {

enum class Pairing {
  Rails,     ///< Each near port with the far port on the same rail, which on one host is itself.
  AllPairs,  ///< Each with each that may be on the same fabric.
};

struct PortPair {
  PortInfo from, to;
  bool same_rail = true;
};

struct PathPlan {
  std::vector<PortPair> pairs;
  std::vector<std::string> skipped;
};

/// Ports are paired into rails by name, then by IPv4 /24, then in order.
/// A port that is down is left out, unless its rail is in use at the other end, nothing is up, or it was `named`.
/// So is an unused port, unless its rail is in use at the other end or no data port is up.
PathPlan plan_paths(const std::vector<PortInfo>& near, const std::vector<PortInfo>& far, Pairing pairing, bool named);

}  // namespace rdmatop::probes
