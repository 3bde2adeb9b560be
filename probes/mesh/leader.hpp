#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/mesh.hpp"
#include "probes/mesh/member.hpp"

namespace rdmatop::probes {

/// Holds a connection to every member, its own host's included, and tells each what to test.
class MeshLeader {
 public:
  enum class Standing { Leads, GaveWay, TooLate };

  explicit MeshLeader(const MeshOptions& options);

  /// Connects to the hosts until all have answered or `deadline` has come. It gives way to a leader that is earlier in
  /// the list, and is too late if another has begun to test without it.
  Standing gather(MonoTime deadline, bool has_had_leader);
  /// In the order of the allocation.
  const std::vector<MeshHost>& hosts() const { return hosts_; }
  void run_round(std::vector<PathTest>& tests, std::vector<MeshHost>& hosts);
  /// Lets the members exit.
  void finish();

 private:
  void join(std::size_t host, MonoTime deadline, bool has_had_leader, std::atomic<Standing>& standing);
  void test_paths(std::size_t host, const std::vector<PathTest*>& tests);
  /// Runs `task` for all hosts at once, and meanwhile keeps up the connections of those that are done.
  void on_every_host(const std::function<void(std::size_t)>& task);
  void tell_phase(std::size_t host);
  void lose(std::size_t host, const Fault& why);

  const MeshOptions& options_;
  std::vector<MeshHost> hosts_;
  std::vector<std::vector<MeshPort>> ports_;
  std::vector<std::unique_ptr<Endpoint>> members_;  ///< Null for a host that is absent.
  MeshPhase phase_ = MeshPhase::Joining;
};

}  // namespace rdmatop::probes
