#include "os/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <memory>

#include "core/text.hpp"
#include "os/log.hpp"

namespace rdmatop {
namespace {

constexpr std::size_t kPageBytes = 4096;

/// Calls read() until the end of the file, or only once.
Result<std::string> read_up_to(const std::string& path, std::size_t max_bytes, bool once) {
  const UniqueFd fd = open_for_reading(path);
  if (!fd) return errno_error(path, errno);
  std::string content;
  std::array<char, 4 * kPageBytes> buffer;
  while (true) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(fd.get(), buffer.data(), once ? max_bytes : buffer.size()));
    if (count < 0) return errno_error(path, errno);
    content.append(buffer.data(), count);
    if (count == 0 || once) return content;
    if (content.size() > max_bytes) return errno_error(path, EFBIG);
  }
}

}  // namespace

UniqueFd open_for_reading(const std::string& path) {
  return UniqueFd(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
}

Result<std::string> read_file(const std::string& path, std::size_t max_bytes) {
  return logged("read", path, [&] { return read_up_to(path, max_bytes, false); });
}

Result<std::string> read_attribute(const std::string& path) {
  const std::string text = TRY(logged("read", path, [&] { return read_up_to(path, kPageBytes, true); }));
  return std::string(trim(without_bom(text)));
}

std::optional<std::uint64_t> read_number(const std::string& path) {
  const auto text = read_attribute(path);
  return text ? parse_unsigned(*text) : std::nullopt;
}

Result<std::string> read_secret_file(const std::string& path) {
  const std::string content = TRY(read_file(path, kPageBytes));
  std::string secret(trim(without_bom(content)));
  if (secret.empty()) return Error{path + " is empty"};
  return secret;
}

Result<std::vector<std::string>> list_directory(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(logged("list", path, [&] { return ::opendir(path.c_str()); }),
                                                      ::closedir);
  if (!directory) return errno_error(path, errno);
  std::vector<std::string> entries;
  while (const dirent* entry = ::readdir(directory.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") entries.emplace_back(name);
  }
  std::sort(entries.begin(), entries.end(), natural_less);
  return entries;
}

Result<std::string> read_link(const std::string& path) {
  std::array<char, PATH_MAX> target;
  ssize_t length = 0;
  const auto read = [&] {
    length = ::readlink(path.c_str(), target.data(), target.size());
    return length >= 0;
  };
  if (!logged("readlink", path, read)) return errno_error(path, errno);
  return std::string(target.data(), length);
}

Result<std::string> real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved;
  if (logged("realpath", path, [&] { return ::realpath(path.c_str(), resolved.data()); }) == nullptr)
    return errno_error(path, errno);
  return std::string(resolved.data());
}

Result<UniqueFd> create_new_file(const std::string& path, int more_flags) {
  UniqueFd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC | more_flags, 0644));
  if (file) return file;
  if (errno == EEXIST) return Error{path + " already exists, and is never overwritten", "choose another name", EEXIST};
  return errno_error("cannot create " + path, errno);
}

bool path_exists(const std::string& path) {
  // access(2) would ignore the capabilities of a user other than root.
  struct stat about{};
  return logged("access", path, [&] { return ::stat(path.c_str(), &about) == 0; });
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view parent_path(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? std::string_view() : path.substr(0, slash);
}

std::string through_flattened_link(const std::string& path) {
  const std::string target = read_attribute(path).value_or("");
  return target.starts_with("../") ? std::string(parent_path(path)) + '/' + target : path;
}

Status write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(fd, bytes.data(), bytes.size()));
    if (count < 0) return errno_error("cannot write", errno);
    bytes.remove_prefix(count);
  }
  return {};
}

}  // namespace rdmatop
