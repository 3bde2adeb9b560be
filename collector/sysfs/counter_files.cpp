#include "collector/sysfs/counter_files.hpp"

#include <algorithm>
#include <cerrno>

#include "catalog/counter_table.hpp"
#include "core/text.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {
namespace {

constexpr Duration kShortestBackOff = 5s;
constexpr Duration kLongestBackOff = 1h;

ReadProblem problem_of(const Result<std::string>& text) {
  if (text) return text->starts_with("N/A") ? ReadProblem::NotAvailable : ReadProblem::Unreadable;
  switch (text.error().errno_value) {
    case EACCES:
    case EPERM: return ReadProblem::Denied;
    case EINVAL:
    case EIO:
    case EOPNOTSUPP:
    case EREMOTEIO: return ReadProblem::Refused;
    default: return ReadProblem::Unreadable;
  }
}

}  // namespace

void CounterFiles::list() {
  auto listed = list_directory(folder_);
  if (!listed && listed.error().errno_value != ENOENT) return;
  std::vector<File> files;
  for (std::string& name : std::move(listed).value_or({})) {
    if (name == "lifespan" || name.starts_with('.')) continue;
    const File* known = find(name);
    files.push_back(known != nullptr ? *known : File{{.group = group_, .name = std::move(name)}});
  }
  files_ = std::move(files);
}

void CounterFiles::read(File& file, MonoTime now) const {
  if (now < file.retry_at) return;
  const auto text = read_attribute(folder_ + '/' + file.counter.name);
  file.counter.read_at = now;
  file.counter.value = text ? parse_unsigned(*text) : std::nullopt;
  file.counter.problem = file.counter.value ? ReadProblem::None : problem_of(text);
  if (file.counter.value) {
    file.ever_read = true;
    file.back_off = {};
  } else if (file.counter.problem != ReadProblem::Unreadable) {
    // A file that once worked may have failed only temporarily.
    file.back_off = file.ever_read ? std::clamp(2 * file.back_off, kShortestBackOff, kLongestBackOff) : kLongestBackOff;
    file.retry_at = now + file.back_off;
  }
}

void CounterFiles::read_all(Heartbeat& progress) {
  const MonoTime now = mono_now();
  // On mlx5 only this file refreshes the kernel's cache, from which the others are then served.
  File* const first = find("rx_write_requests");
  if (first != nullptr) read(*first, now);
  for (File& file : files_) {
    if (&file != first) read(file, now);
    progress.beat();
  }
}

void CounterFiles::read_errors(std::string_view driver, Heartbeat& progress) {
  constexpr std::size_t kOthersInTurn = 2;
  const MonoTime now = mono_now();
  std::vector<File*> others;
  if (files_.empty()) list();
  for (File& file : files_) {
    const CounterSpec* spec = find_counter_spec(driver, group_, file.counter.name).spec;
    if (spec == nullptr || !spec->signal) {
      if (now >= file.retry_at) others.push_back(&file);
    } else if (info_of(*spec->signal).kind != SignalKind::Traffic) {
      read(file, now);
      progress.beat();
    }
  }
  std::ranges::stable_sort(others, {}, [](const File* file) { return file->counter.read_at; });
  for (std::size_t i = 0; i < std::min(others.size(), kOthersInTurn); ++i) read(*others[i], now);
  progress.beat();
}

bool CounterFiles::read(std::string_view name, Heartbeat& progress) {
  File* const file = find(name);
  if (file == nullptr) return false;
  const auto before = file->counter.value;
  read(*file, mono_now());
  progress.beat();
  return before && before == file->counter.value;
}

void CounterFiles::confirm(std::string_view name) {
  if (File* const file = find(name); file != nullptr && file->counter.value) file->counter.read_at = mono_now();
}

bool CounterFiles::has_value(std::string_view name) const {
  return std::any_of(files_.begin(), files_.end(),
                     [&](const File& f) { return f.counter.name == name && f.counter.value; });
}

void CounterFiles::retry_failed_files() {
  for (File& file : files_) file.retry_at = {};
}

void CounterFiles::append_to(std::vector<Counter>& counters) const {
  counters.reserve(counters.size() + files_.size());
  for (const File& file : files_) counters.push_back(file.counter);
}

CounterFiles::File* CounterFiles::find(std::string_view name) {
  const auto found = std::find_if(files_.begin(), files_.end(), [&](const File& f) { return f.counter.name == name; });
  return found == files_.end() ? nullptr : &*found;
}

}  // namespace rdmatop::collector
