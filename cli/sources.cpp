#include "cli/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "catalog/readers.hpp"
#include "cli/demo_recording.hpp"
#include "cli/output.hpp"
#include "cli/verbs_jobs.hpp"
#include "collector/recording/replay.hpp"
#include "os/files.hpp"
#include "os/worker.hpp"
#include "probes/device_limits.hpp"

namespace rdmatop::cli {
namespace {

Result<SnapshotPtr> last_whole_sample(const Recording& recording) {
  auto last = recording.at(recording.size() - 1);
  for (std::size_t index = recording.size() - 1; !last && index-- > 0;) {
    if (auto earlier = recording.at(index)) {
      note(last.error().message);
      return earlier;
    }
  }
  return last;
}

void warn_once_of_unknown_names(std::vector<std::string> names) {
  constexpr std::size_t kMaxShown = 5;
  static std::once_flag warned;
  names.resize(std::min(names.size(), kMaxShown));
  std::call_once(warned, note,
                 fmt::format("the recording has names that this version does not know ({:.200}). Those values are "
                             "unknown or left out; open it with a newer rdmatop",
                             join(names, ", ")));
}

}  // namespace

Result<std::string> sysfs_root_of(const CommonOptions& common) {
  if (!common.sysfs_root) return std::string("/sys");
  auto root = real_path(*common.sysfs_root);
  return root ? root : root.error().within("--sysfs-root").with_hint("name the folder that holds class/infiniband");
}

collector::SamplerJobs basic_jobs() { return {.query_verbs = query_verbs, .try_qp_creation = probes::try_smallest_qp}; }

Result<std::unique_ptr<Source>> open_source(const CommonOptions& common, Demand demand, collector::SamplerJobs jobs) {
  if (common.replay) return collector::start_replay(TRY(open_replay(common)));
  demand.interval = common.interval.value_or(demand.interval);
  return collector::start_sampler({TRY(sysfs_root_of(common)), common.filter, std::move(demand), std::move(jobs),
                                   with_dependent_readers(common.disabled)});
}

Result<std::shared_ptr<const Recording>> open_replay(const CommonOptions& common, const collector::TimeRange& range) {
  if (common.sysfs_root) return Error{"--replay and --sysfs-root name two different sources", "give one of them"};
  if (!common.disabled.empty()) return Error{"--disable acts on this host, not on a recording", "leave it out"};
  collector::OpenedRecording opened =
      TRY(collector::open_recording(common.replay.value_or(""), range, warn_once_of_unknown_names));
  for (const std::string& warning : opened.warnings) note(warning);
  return collector::filtered(std::move(opened.recording), common.filter);
}

Result<std::unique_ptr<Source>> open_demo(const CommonOptions& common) {
  collector::OpenedRecording opened = TRY(collector::open_recording_bytes(demo_recording(), "the demo"));
  return collector::start_replay(collector::filtered(std::move(opened.recording), common.filter));
}

Result<SnapshotPtr> last_snapshot(Source& source) {
  if (source.recording() != nullptr) return last_whole_sample(*source.recording());
  SnapshotPtr snapshot;
  while (!snapshot) snapshot = source.next(1h);
  TRY(require_threads(*snapshot));
  return snapshot;
}

Result<SnapshotPtr> take_snapshot(const CommonOptions& common, const Demand& demand, collector::SamplerJobs jobs) {
  const std::unique_ptr<Source> source = TRY(open_source(common, demand, std::move(jobs)));
  SnapshotPtr snapshot = TRY(last_snapshot(*source));
  TRY(require_devices(*snapshot));
  return snapshot;
}

Error no_thread_error() { return {kCannotStartThread, "raise the limits (ulimit -v, ulimit -u)"}; }

Status require_threads(const Snapshot& snapshot) {
  return std::ranges::count(snapshot.readers, kCannotStartThread, &ReaderStatus::error) > 0 ? no_thread_error()
                                                                                            : Status();
}

Status require_devices(const Snapshot& snapshot) {
  if (const auto& absence = snapshot.host.absence) return Error{absence->reason, absence->hint};
  return {};
}

}  // namespace rdmatop::cli
