#include "cli/replayed_hosts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "cli/output.hpp"
#include "cli/sources.hpp"
#include "collector/recording/bundle.hpp"
#include "collector/recording/history.hpp"
#include "collector/recording/seek.hpp"
#include "core/units.hpp"
#include "diagnosis/recorded_evidence.hpp"
#include "os/files.hpp"

namespace rdmatop::cli {
namespace {

using diagnosis::HostRecording;

/// Enough for copies that kept their path, such as HOST/var/lib/rdmatop.
constexpr int kDeepestHistory = 4;

HostRecording stored_host(const std::string& path, std::string name) {
  return {std::move(name), [path](WallTime time) { return collector::read_sample_at(path, time); },
          [path](const std::optional<TimeWindow>& window) {
            return open_replay({.replay = path},
                               window ? collector::TimeRange{window->from, window->to} : collector::TimeRange{});
          }};
}

/// A pipe can be read only once, and a bundle only from its start, so all of it is kept.
HostRecording whole_host(const std::string& path) {
  auto whole = open_replay({.replay = path});
  const auto sample_at = [whole](WallTime time) -> Result<SnapshotPtr> {
    const std::shared_ptr<const Recording> recording = TRY(whole);
    std::size_t index = 0;
    while (index + 1 < recording->size() && recording->time_at(index + 1) <= time) ++index;
    return recording->at(index);
  };
  return {path, sample_at, [whole](const std::optional<TimeWindow>& /*window*/) { return whole; }};
}

/// `name` is that of the entry of the user's folder under which `path` lies.
void find_host_recordings(const std::string& path, const std::string& name, int depth, std::set<std::string>& visited,
                          std::vector<HostRecording>& found) {
  std::error_code ignored;
  if (std::filesystem::is_other(path, ignored)) {
    if (depth == 0) found.push_back(whole_host(path));
    return;
  }
  if (!visited.insert(real_path(path).value_or(path)).second) return;
  const auto entries = list_directory(path);
  if (collector::is_bundle(path)) {
    found.push_back(whole_host(path));
  } else if (!entries || entries->empty() ||
             std::any_of(entries->begin(), entries->end(), collector::history_sequence_of)) {
    found.push_back(stored_host(path, name));
  } else if (depth < kDeepestHistory) {
    for (const std::string& entry : *entries) {
      if (!entry.starts_with('.'))
        find_host_recordings(std::filesystem::path(path) / entry, depth == 0 ? entry : name, depth + 1, visited, found);
    }
  }
}

void note_unreadable(const std::vector<Error>& errors) {
  note(errors.size() == 1 ? errors.front().message
                          : fmt::format("{} of --replay cannot be read; the first: {}",
                                        count_of(errors.size(), "recording"), errors.front().message));
}

}  // namespace

std::unique_ptr<EvidenceSource> replayed_hosts(const std::vector<std::string>& paths,
                                               const analysis::AnalyzerOptions& options) {
  std::set<std::string> visited;
  std::vector<HostRecording> found;
  for (std::string path : paths) {
    while (path.size() > 1 && path.ends_with('/')) path.pop_back();
    find_host_recordings(path, std::string(base_name(path)), 0, visited, found);
  }
  return diagnosis::recorded_evidence(std::move(found), options, note_unreadable);
}

}  // namespace rdmatop::cli
