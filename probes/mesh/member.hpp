#pragma once

#include <memory>
#include <string>
#include <vector>

#include "probes/checks/connection.hpp"
#include "probes/mesh/allocation.hpp"

namespace rdmatop::probes {

struct MeshOptions {
  MeshAllocation allocation;
  std::string token;  ///< With the list of hosts in it, so that a member of another run is refused.
  EndpointOptions endpoint;
  CheckOptions checks;
  std::vector<MeshPort> ports;
  Duration wait = 30s;  ///< For the other hosts to start.
  bool bandwidth = false;
};

/// What every host of a mesh runs: a listener that follows one leader, tests paths for it, and is tested.
class MeshListener {
 public:
  /// Listens on a thread of its own, until the process ends.
  static Result<MeshListener> start(const MeshOptions& options);

  /// True once a leader has said that the test is over. False when it is this host's turn to lead: the first host's at
  /// once, and a later one's if it has no leader for a while.
  Result<bool> follow() const;
  /// Another host, now or earlier.
  bool has_had_leader() const;

  struct State;

 private:
  explicit MeshListener(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace rdmatop::probes
