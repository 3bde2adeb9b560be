#pragma once

#include <optional>
#include <vector>

#include "probes/checks/checks.hpp"
#include "probes/path/pairing.hpp"

/// Judging the bandwidth of a path, against its link and against the other paths.
namespace rdmatop::probes {

/// The rate of the slower of the two links. Unknown for a software device, whose speed is that of the CPU.
std::optional<std::uint64_t> link_rate_of(const PortInfo& from, const PortInfo& to);
bool is_far_below_link(double bits_per_second, std::uint64_t link_rate);

struct PathBandwidth {
  std::optional<std::uint64_t> measured;  ///< Only on a path that passed.
  std::optional<std::uint64_t> link_rate;
  bool loopback = false;
};

PathBandwidth bandwidth_of(const PortPair& pair, const ProbedPath& path);
/// The fastest path of the same kind and link rate, if it carried many times as much as `paths[own]`.
std::optional<std::size_t> find_much_faster_path(const std::vector<PathBandwidth>& paths, std::size_t own);
/// Measures both again, in turn, since a busy moment can slow one measurement. A fault if `slow` stays far behind.
std::optional<Fault> confirm_slower(const Path& slow, const Path& fast);
void fail_bandwidth_check(ProbedPath& path, const Fault& fault);

}  // namespace rdmatop::probes
