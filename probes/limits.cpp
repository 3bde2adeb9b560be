#include "probes/limits.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>

#include "core/units.hpp"
#include "os/files.hpp"
#include "os/procfs.hpp"
#include "os/rdma_cgroup.hpp"

namespace rdmatop::probes {
namespace {

/// A call can need several mappings, and the caller may have freed a few so that it can continue.
constexpr std::uint64_t kMappingSlack = 128;

std::optional<RdmaCgroup> own_rdma_cgroup(const std::string& device) {
  CgroupMembership membership = parse_cgroups(read_file("/proc/self/cgroup").value_or(""));
  if (auto cgroup = read_rdma_cgroup(membership, device)) return cgroup;
  // A container without a cgroup namespace is told the host's path, and has its own cgroup mounted at the top.
  membership.path = "/";
  return read_rdma_cgroup(membership, device);
}

std::optional<std::string> full_cgroup(const Allocation& allocation) {
  const std::optional<RdmaCgroup> cgroup = own_rdma_cgroup(allocation.device);
  if (!cgroup) return std::nullopt;
  for (const CgroupLimit& limit : cgroup->limits) {
    const std::uint64_t maximum = allocation.context ? limit.max_handles : limit.max_objects;
    const std::uint64_t used = allocation.context ? limit.handles : limit.objects;
    if (maximum == kUnlimited || used < maximum) continue;
    return fmt::format("the rdma cgroup {}{} allows {}={} on {}, and {} in use", cgroup->mount, limit.path,
                       allocation.context ? "hca_handle" : "hca_object", maximum, allocation.device,
                       count_of(used, "is", "are"));
  }
  return std::nullopt;
}

std::optional<std::string> exceeded_memlock(const Allocation& allocation) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  const std::string status = read_file("/proc/self/status").value_or("");
  const std::uint64_t pinned = parse_kilobytes_line(status, "VmPin:").value_or(0);
  if (allocation.pinned_bytes == 0 || pinned + allocation.pinned_bytes <= limit.rlim_cur) return std::nullopt;
  if (is_memlock_exempt(status, read_file("/proc/self/uid_map").value_or(""))) return std::nullopt;
  return fmt::format("the memlock limit (ulimit -l) is {}, with {} pinned already and up to {} more needed",
                     format_bytes(limit.rlim_cur), format_bytes(pinned), format_bytes(allocation.pinned_bytes));
}

std::optional<std::string> exhausted_mappings() {
  const std::optional<std::uint64_t> maximum = read_number("/proc/sys/vm/max_map_count");
  if (!maximum || count_map_lines("/proc/self/maps").value_or(0) + kMappingSlack < *maximum) return std::nullopt;
  return fmt::format("the process has used up the {} mappings that vm.max_map_count allows", format_count(*maximum));
}

}  // namespace

Fault explain_by_limit(const Fault& refusal, const Allocation& allocation) {
  const int error = refusal.errno_value;
  if (refusal.failure == ProbeFailure::NotSupported) return refusal;
  if (allocation.context && (error == EACCES || error == EPERM)) {
    return refusal.because(ProbeFailure::NoPermission,
                           fmt::format("user {} has no permission to open the device's file in /dev/infiniband: check "
                                       "its mode and the container's device cgroup",
                                       ::geteuid()));
  }
  if (const auto full = full_cgroup(allocation)) return refusal.because(ProbeFailure::CgroupLimit, *full);
  // A memlock limit of 0 causes EPERM.
  if (const auto over = error == ENOMEM || error == EPERM ? exceeded_memlock(allocation) : std::nullopt) {
    return refusal.because(ProbeFailure::MemlockLimit, *over);
  }
  if (const auto spent = error == ENOMEM ? exhausted_mappings() : std::nullopt) {
    return refusal.because(ProbeFailure::MapCountLimit, *spent);
  }
  return refusal;
}

}  // namespace rdmatop::probes
