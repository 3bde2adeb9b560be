#include "os/nccl_config.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "core/text.hpp"
#include "os/files.hpp"
#include "os/log.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop {
namespace {

constexpr std::size_t kLargestEnvironment = std::size_t{16} << 20;
constexpr off_t kLargestNcclConf = off_t{64} << 10;

void add_assignment(std::string_view line, const std::string& source, std::vector<NcclSetting>& settings) {
  const std::size_t equals = line.find('=');
  if (equals == std::string_view::npos) return;
  const std::string_view name = trim(line.substr(0, equals));
  const std::string_view value = trim(line.substr(equals + 1));
  if (value.empty() || !(name.starts_with("NCCL_") || name == "HOME")) return;
  settings.push_back({std::string(name), std::string(value), source});
}

/// Finds a file without opening it, as opening a device or a FIFO has effects of its own.
UniqueFd locate_as_process(std::optional<int> pid, const std::string& path) {
  constexpr int kLocateOnly = O_PATH | O_CLOEXEC;
  if (!pid) return UniqueFd(::open(path.c_str(), kLocateOnly));
  const std::string root_path = fmt::format("/proc/{}/root/", *pid);
  const UniqueFd root(::open(root_path.c_str(), kLocateOnly));
  if (!root) return UniqueFd(-1);
  // A container's symlinks must resolve to its own files, not the host's. openat2 needs Linux 5.6.
  const open_how how{.flags = kLocateOnly, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  const auto fd = static_cast<int>(::syscall(SYS_openat2, root.get(), path.c_str(), &how, sizeof how));
  if (fd >= 0 || (errno != ENOSYS && errno != EPERM)) return UniqueFd(fd);
  return UniqueFd(::open((root_path + path).c_str(), kLocateOnly));
}

/// Empty for a file that is missing, or is not a regular file.
Result<std::string> read_nccl_conf(std::optional<int> pid, const std::string& path) {
  const UniqueFd located = locate_as_process(pid, path);
  if (!located && (errno == ENOENT || errno == ENOTDIR)) return std::string();
  struct stat file{};
  struct statfs filesystem{};
  if (!located || ::fstat(located.get(), &file) != 0 || ::fstatfs(located.get(), &filesystem) != 0)
    return errno_error(path, errno);
  // The kernel's files look regular, but a read can have effects (/proc/kmsg). Outside sysfs their size is 0.
  const bool of_kernel = file.st_size == 0 || filesystem.f_type == SYSFS_MAGIC || filesystem.f_type == PROC_SUPER_MAGIC;
  if (!S_ISREG(file.st_mode) || of_kernel) return std::string();
  if (file.st_size > kLargestNcclConf) return errno_error(path, EFBIG);
  const UniqueFd fd(::open(fmt::format("/proc/self/fd/{}", located.get()).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!fd) return errno_error(path, errno);
  std::string content(file.st_size, '\0');
  const ssize_t count = TEMP_FAILURE_RETRY(::read(fd.get(), content.data(), content.size()));
  if (count < 0) return errno_error(path, errno);
  content.resize(count);
  return content;
}

}  // namespace

Result<std::vector<NcclSetting>> read_nccl_environment(std::optional<int> pid) {
  std::vector<NcclSetting> settings;
  if (!pid) {
    for (char** entry = environ; *entry != nullptr; ++entry) add_assignment(*entry, "the environment", settings);
    return settings;
  }
  const Result<std::string> block = read_file(fmt::format("/proc/{}/environ", *pid), kLargestEnvironment);
  if (!block && block.error().errno_value == ENOENT) {
    return Error{fmt::format("there is no process {}", *pid), "'rdmatop snapshot' lists the processes that use RDMA"};
  }
  if (!block) return block.error().with_hint("only root and the owner of a process can read its environment");
  const std::string source = fmt::format("pid {}", *pid);
  for (const std::string_view entry : split(*block, '\0')) add_assignment(entry, source, settings);
  return settings;
}

bool add_nccl_conf_files(std::optional<int> pid, std::vector<NcclSetting>& settings) {
  std::vector<std::string> files;
  if (const NcclSetting* named = find_nccl_setting(settings, "NCCL_CONF_FILE")) {
    files.push_back(named->value);
  } else if (const NcclSetting* home = find_nccl_setting(settings, "HOME")) {
    files.push_back(home->value + "/.nccl.conf");
  }
  files.emplace_back("/etc/nccl.conf");
  bool complete = true;
  for (const std::string& file : files) {
    const auto content = logged("read", file, [&] { return read_nccl_conf(pid, file); });
    complete = complete && content;
    if (!content) continue;
    for (const std::string_view line : split(without_bom(*content), '\n')) add_assignment(line, file, settings);
  }
  return complete;
}

const NcclSetting* find_nccl_setting(const std::vector<NcclSetting>& settings, std::string_view name) {
  const auto found = std::find_if(settings.begin(), settings.end(), [&](const auto& s) { return s.name == name; });
  return found == settings.end() ? nullptr : &*found;
}

}  // namespace rdmatop
