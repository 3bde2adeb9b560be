#include "triage/decoding/log_files.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>
#include <set>

#include "core/units.hpp"
#include "os/files.hpp"

namespace rdmatop::triage {
namespace {

class LogWalk {
 public:
  Status visit(const std::string& path, bool named) {
    if (files.size() > kMaxLogFiles) return too_many();
    struct stat status{};
    if (path == "-") {
      if (seen_.emplace(0, 0).second) files.push_back({"stdin", [] { return open_bytes("-"); }});
    } else if (::stat(path.c_str(), &status) != 0) {
      add_unreadable(path, errno);
    } else if (S_ISDIR(status.st_mode)) {
      if ((named || !read_link(path)) && is_new(status)) return visit_directory(path);
    } else if ((named || S_ISREG(status.st_mode)) && is_new(status)) {
      const WallTime modified{std::chrono::seconds(status.st_mtime)};
      files.push_back({path, [path] { return open_bytes(path); }, modified, named, S_ISREG(status.st_mode)});
    }
    return files.size() > kMaxLogFiles ? too_many() : Status();
  }

  std::vector<LogFile> files;

 private:
  static Error too_many() {
    return {fmt::format("more than {} files", format_count(kMaxLogFiles)), "name the folder of one job"};
  }

  Status visit_directory(const std::string& path) {
    const Result<std::vector<std::string>> entries = list_directory(path);
    if (!entries) {
      add_unreadable(path, entries.error().errno_value);
      return {};
    }
    for (const std::string& entry : *entries) TRY(visit(path + (path.ends_with('/') ? "" : "/") + entry, false));
    return {};
  }

  void add_unreadable(const std::string& path, int errno_value) {
    files.push_back({path, [errno_value]() -> Result<ByteStreamPtr> { return Error{errno_text(errno_value)}; }});
  }

  bool is_new(const struct stat& status) { return seen_.emplace(status.st_dev, status.st_ino).second; }

  std::set<std::pair<dev_t, ino_t>> seen_;
};

}  // namespace

Result<std::vector<LogFile>> find_log_files(const std::vector<std::string>& paths) {
  LogWalk walk;
  for (const std::string& path : paths) TRY(walk.visit(path, true));
  return std::move(walk.files);
}

bool is_archive_member(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) != 0 && (errno == ENOTDIR || path.starts_with("stdin/"));
}

}  // namespace rdmatop::triage
