#pragma once

#include <functional>
#include <vector>

#include "diagnosis/mesh/rails.hpp"

namespace rdmatop::diagnosis {

/// Runs the tests, all hosts at once, and fills in their results. In a round each host tests one other, and is tested
/// by at most two. A host that stops answering gets its absence set.
using RunRound = std::function<void(std::vector<PathTest>& tests, std::vector<MeshHost>& hosts)>;

struct MeshTests {
  std::vector<PathTest> tests;  ///< In the order of their rounds.
  std::size_t rounds = 0;
};

/// In round k each host tests the one 2^k places further on, which reaches both its own leaf and the others. If a path
/// fails, one more round repeats it, and two test its ends against good hosts. `flows` is for each path; 0 chooses.
MeshTests run_schedule(std::vector<MeshHost>& hosts, const MeshRails& rails, std::uint32_t flows, const RunRound& run);

}  // namespace rdmatop::diagnosis
