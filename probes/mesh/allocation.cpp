#include "probes/mesh/allocation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/address_book.hpp"
#include "core/host_list.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "probes/peer/client.hpp"

namespace rdmatop::probes {
namespace {

/// Open MPI's, and that of MPICH and Intel MPI. Under Slurm their own daemon is the task, so they go first.
constexpr const char* kMpiLocalRanks[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID"};

bool is_own_address(const Address& address) {
  return is_address(address.host) && open_listening_socket({address.host, 0});
}

Result<std::size_t> own_position(const AllocationRequest& request, const MeshAllocation& allocation) {
  const std::vector<Address>& all = allocation.addresses;
  if (request.rank && *request.rank >= all.size()) return Error{fmt::format("--rank must be below {}", all.size())};
  if (request.rank) return *request.rank;
  const auto named = [](const std::string& name) {
    return [name](const Address& each) { return short_host_name(each.host) == short_host_name(name); };
  };
  for (const std::function<bool(const Address&)>& is_own : std::initializer_list<std::function<bool(const Address&)>>{
           named(request.host_name), named(request.variable("SLURMD_NODENAME")), is_own_address}) {
    if (std::ranges::count_if(all, is_own) == 1)
      return static_cast<std::size_t>(std::ranges::find_if(all, is_own) - all.begin());
  }
  const std::uint64_t index = parse_unsigned(request.variable("JOB_COMPLETION_INDEX")).value_or(all.size());
  if (index < all.size()) return index;
  return Error{fmt::format("this host, {}, is not just once in the list of hosts", request.host_name),
               "list it by its name or address, or give its position from 0 with --rank"};
}

}  // namespace

Result<std::optional<MeshAllocation>> find_allocation(const AllocationRequest& request) {
  std::string local_rank;
  for (const char* name : kMpiLocalRanks) local_rank = local_rank.empty() ? request.variable(name) : local_rank;
  const bool is_mpi = !local_rank.empty();
  if (!is_mpi) local_rank = request.variable("SLURM_LOCALID");
  if (!request.rank && parse_unsigned(local_rank).value_or(0) > 0) return std::optional<MeshAllocation>();

  const std::string list =
      request.hosts.value_or(request.variable(is_mpi ? "SLURM_JOB_NODELIST" : "SLURM_STEP_NODELIST"));
  if (list.empty())
    return Error{"the hosts to test are unknown", "start it with srun, or give every host the same --hosts LIST"};
  MeshAllocation allocation{expand_host_list(list, kMaxMeshHosts + 1)};
  if (allocation.entries.size() > kMaxMeshHosts)
    return Error{fmt::format("there are more than {}", count_of(kMaxMeshHosts, "host"))};
  if (allocation.entries.size() < 2)
    return Error{"a mesh needs two hosts or more",
                 "write them like node[01-16],node20; 'rdmatop probe' tests one host"};
  std::set<std::string> seen;
  for (const std::string& entry : allocation.entries) {
    allocation.addresses.push_back(TRY(parse_address(entry, request.port)));
    if (!seen.insert(allocation.addresses.back().text()).second)
      return Error{fmt::format("'{}' is listed twice", entry)};
  }
  allocation.own = TRY(own_position(request, allocation));
  allocation.own_name = allocation.entries[allocation.own];
  // NODE_NAME is what a pod is given, by custom.
  for (const char* name : {"NODE_NAME", "SLURMD_NODENAME"}) {
    if (!request.rank && is_plain_name(request.variable(name))) allocation.own_name = request.variable(name);
  }
  return std::optional(std::move(allocation));
}

}  // namespace rdmatop::probes
