#include "collector/recording/verified.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "os/files.hpp"

namespace rdmatop::collector {
namespace {

/// Readers of a folder skip names that begin with a dot.
constexpr const char* kVerifiedFile = "/.verified";

}  // namespace

std::optional<WallTime> read_verified_time(const std::string& folder) {
  const auto nanoseconds = read_number(folder + kVerifiedFile);
  if (!nanoseconds || std::cmp_greater(*nanoseconds, wall_now().time_since_epoch().count())) return std::nullopt;
  return WallTime(Duration(*nanoseconds));
}

Status write_verified_time(const std::string& folder, WallTime time) {
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  // Root writes into a folder of the service's user, so it must not follow a link there.
  const std::string path = folder + kVerifiedFile;
  std::string temporary = path + "-XXXXXX";
  const UniqueFd file(::mkostemp(temporary.data(), O_CLOEXEC));
  if (!file) return errno_error("cannot write " + path, errno);
  if (write_all(file.get(), fmt::format("{}\n", time.time_since_epoch().count())) && ::fchmod(file.get(), 0644) == 0 &&
      ::fsync(file.get()) == 0 && std::rename(temporary.c_str(), path.c_str()) == 0)
    return {};
  const Error error = errno_error("cannot write " + path, errno);
  ::unlink(temporary.c_str());
  return error;
}

}  // namespace rdmatop::collector
