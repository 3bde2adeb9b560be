#include "probes/mesh/allocation.hpp"

#include <gmock/gmock.h>

#include <map>

namespace rdmatop::probes {
namespace {

/// "POSITION of COUNT as NAME", "idle", or the error.
std::string place_in_allocation(const char* host_name, std::map<std::string, std::string> environment,
                                std::optional<std::string> hosts = {}) {
  const auto found =
      find_allocation({.hosts = std::move(hosts), .host_name = host_name, .variable = [&](const char* name) {
                         return environment[name];
                       }});
  if (!found) return found.error().message;
  const std::optional<MeshAllocation>& all = *found;
  return all ? std::to_string(all->own) + " of " + std::to_string(all->entries.size()) + " as " + all->own_name
             : "idle";
}

TEST(Allocation, IsTakenFromEachLauncher) {
  EXPECT_EQ(place_in_allocation("gpu03.example",
                                {{"SLURM_STEP_NODELIST", "gpu[02-05]"}, {"SLURM_JOB_NODELIST", "gpu[01-09]"}}),
            "1 of 4 as gpu03");
  EXPECT_EQ(place_in_allocation("ip-10-0-0-7", {{"SLURM_STEP_NODELIST", "a[1-3]"}, {"SLURMD_NODENAME", "a3"}}),
            "2 of 3 as a3");
  // Open MPI's own step leaves out the host of mpirun.
  EXPECT_EQ(place_in_allocation("a2", {{"SLURM_STEP_NODELIST", "a[2-3]"},
                                       {"SLURM_JOB_NODELIST", "a[1-3]"},
                                       {"OMPI_COMM_WORLD_LOCAL_RANK", "0"}}),
            "1 of 3 as a2");
  EXPECT_EQ(place_in_allocation("other", {{"JOB_COMPLETION_INDEX", "5"}, {"NODE_NAME", "gpu9"}}, "mesh-[0-7].mesh"),
            "5 of 8 as gpu9");
}

TEST(Allocation, OnlyTheFirstTaskOfAHostTakesPart) {
  for (const char* variable : {"SLURM_LOCALID", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID"})
    EXPECT_EQ(place_in_allocation("a", {{variable, "3"}}, "a,b"), "idle");
}

TEST(Allocation, RefusesAListThatItCannotUse) {
  for (const auto& [list, message] : {std::pair("", "unknown"),
                                      {"a", "two hosts"},
                                      {"a,b,a", "twice"},
                                      {"b,c", "not just once"},
                                      {"a,-oProxy", "no valid host"},
                                      {"a[1-99999]", "more than 8,192"}})
    EXPECT_THAT(place_in_allocation("a", {}, list), testing::HasSubstr(message));
}

}  // namespace
}  // namespace rdmatop::probes
