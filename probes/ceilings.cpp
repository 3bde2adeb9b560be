#include "probes/ceilings.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/capability.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "core/files.hpp"
#include "core/text.hpp"
#include "core/unique_fd.hpp"
#include "core/units.hpp"

namespace rdmatop::probes {
namespace {

/// A call can need several mappings, and the caller may have given a few back to be able to go on at all.
constexpr std::uint64_t kMappingSlack = 128;

/// The words after `first` on the line that starts with it.
std::vector<std::string> words_after(const std::string& path, std::string_view first) {
  const std::string content = read_file(path).value_or("");
  for (const std::string_view line : split(content, '\n')) {
    const std::vector<std::string_view> parts = words(line);
    if (!parts.empty() && parts[0] == first) return {parts.begin() + 1, parts.end()};
  }
  return {};
}

/// From "mlx5_0 hca_handle=2 hca_object=max". No limit gives nothing.
std::optional<std::uint64_t> cgroup_figure(const std::string& file, const std::string& device, std::string_view key) {
  for (const std::string& pair : words_after(file, device)) {
    if (pair.starts_with(key) && pair.size() > key.size()) return parse_unsigned(pair.substr(key.size() + 1));
  }
  return std::nullopt;
}

std::string own_rdma_cgroup() {
  const std::string content = read_file("/proc/self/cgroup").value_or("");
  std::string unified;
  for (const std::string_view line : split(content, '\n')) {
    constexpr std::string_view kVersion1 = ":rdma:";
    if (const std::size_t at = line.find(kVersion1); at != std::string_view::npos) {
      return fmt::format("/sys/fs/cgroup/rdma{}", line.substr(at + kVersion1.size()));
    }
    if (line.starts_with("0::")) unified = fmt::format("/sys/fs/cgroup{}", line.substr(3));
  }
  return unified;
}

std::optional<std::string> full_cgroup(const Wanted& wanted) {
  const std::string_view key = wanted.context ? "hca_handle" : "hca_object";
  for (std::string folder = own_rdma_cgroup(); folder.starts_with("/sys/fs/cgroup"); folder.erase(folder.rfind('/'))) {
    const auto most = cgroup_figure(folder + "/rdma.max", wanted.device, key);
    const auto used = cgroup_figure(folder + "/rdma.current", wanted.device, key);
    if (most && used && *used >= *most) {
      return fmt::format("the rdma cgroup {} allows {}={} on {}, and {} in use", folder, key, *most, wanted.device,
                         count_of(*used, "is", "are"));
    }
  }
  return std::nullopt;
}

/// The capability counts only in the first user namespace, which maps every ID.
bool exempt_from_memlock() {
  const std::vector<std::string> mask = words_after("/proc/self/status", "CapEff:");
  const bool capable = !mask.empty() && (parse_hex(mask[0]).value_or(0) >> CAP_IPC_LOCK & 1) != 0;
  const std::vector<std::string> mapped = words_after("/proc/self/uid_map", "0");
  return capable && (mapped.empty() || mapped.back() == "4294967295");
}

std::optional<std::string> exceeded_memlock(const Wanted& wanted) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  const std::uint64_t pinned = read_kilobytes_line("/proc/self/status", "VmPin:").value_or(0);
  if (wanted.pinned_bytes == 0 || pinned + wanted.pinned_bytes <= limit.rlim_cur || exempt_from_memlock()) {
    return std::nullopt;
  }
  return fmt::format("the memlock limit (ulimit -l) is {}, with {} pinned already and up to {} more needed",
                     format_bytes(limit.rlim_cur), format_bytes(pinned), format_bytes(wanted.pinned_bytes));
}

/// Allocates nothing: at the limit there may be no memory to be had.
std::uint64_t count_mappings() {
  const UniqueFd maps(::open("/proc/self/maps", O_RDONLY | O_CLOEXEC));
  std::array<char, 16384> buffer;
  std::uint64_t lines = 0;
  for (ssize_t got = 0; (got = ::read(maps.get(), buffer.data(), buffer.size())) > 0;) {
    lines += std::count(buffer.begin(), buffer.begin() + got, '\n');
  }
  return lines;
}

std::optional<std::string> exhausted_mappings() {
  const std::optional<std::uint64_t> most = read_number("/proc/sys/vm/max_map_count");
  if (!most || count_mappings() + kMappingSlack < *most) return std::nullopt;
  return fmt::format("the process has used up the {} mappings that vm.max_map_count allows", format_count(*most));
}

}  // namespace

std::optional<std::uint64_t> read_kilobytes_line(const std::string& path, std::string_view key) {
  const std::vector<std::string> value = words_after(path, key);
  const std::optional<std::uint64_t> kilobytes = value.empty() ? std::nullopt : parse_unsigned(value[0]);
  return kilobytes ? std::optional(*kilobytes * 1024) : std::nullopt;
}

Fault blame_ceiling(const Fault& refusal, const Wanted& wanted) {
  const int error = refusal.errno_value;
  if (refusal.cause == Cause::NotSupported) return refusal;
  if (wanted.context && (error == EACCES || error == EPERM)) {
    return refusal.because(Cause::NoPermission,
                           fmt::format("user {} has no permission to open the device's file in /dev/infiniband: its "
                                       "mode forbids it, or the container's device cgroup does",
                                       ::geteuid()));
  }
  if (const auto full = full_cgroup(wanted)) return refusal.because(Cause::CgroupLimit, *full);
  // A memlock limit of 0 gives EPERM.
  if (const auto over = error == ENOMEM || error == EPERM ? exceeded_memlock(wanted) : std::nullopt) {
    return refusal.because(Cause::MemlockLimit, *over);
  }
  if (const auto spent = error == ENOMEM ? exhausted_mappings() : std::nullopt) {
    return refusal.because(Cause::MapCountLimit, *spent);
  }
  return refusal;
}

}  // namespace rdmatop::probes
