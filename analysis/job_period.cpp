#include "analysis/job_period.hpp"

#include <algorithm>

namespace rdmatop::analysis {
namespace {

bool belongs_to(const Owner& owner, std::string_view wanted) {
  const std::optional<Job>& job = owner.process.job;
  return job && (job->id == wanted || job->name == wanted || job->label() == wanted || job->title() == wanted);
}

bool runs_in(const Snapshot& snapshot, std::string_view job) {
  return std::ranges::any_of(snapshot.devices, [&](const Device& device) {
    return std::ranges::any_of(device.owners, [&](const Owner& owner) { return belongs_to(owner, job); });
  });
}

}  // namespace

std::optional<std::pair<WallTime, WallTime>> period_of_job(const Recording& recording, std::string_view job) {
  constexpr Duration kAfterJob = 5s;  // The errors that ended it are read just after it has gone.
  std::optional<std::pair<WallTime, WallTime>> period;
  bool running = false;
  for (std::size_t index = 0; index < recording.size(); ++index) {
    if (index == 0 || !recording.repeats(index)) {
      const auto snapshot = recording.at(index);
      running = snapshot && runs_in(**snapshot, job);
    }
    if (!running) continue;
    if (!period) period.emplace(recording.time_at(index > 0 ? index - 1 : 0), WallTime());
    period->second = recording.time_at(index) + kAfterJob;
  }
  return period;
}

void keep_only_job(Review& review, std::string_view job) {
  const auto is_other = [&](const OwnerPeak& peak) { return peak.owner.pid() && !belongs_to(peak.owner, job); };
  std::erase_if(review.episodes, [&](const Episode& episode) {
    return std::ranges::any_of(review.owners, [&](const OwnerPeak& peak) {
      return is_other(peak) && peak.owner.pid() == episode.finding.pid;
    });
  });
  std::erase_if(review.owners, is_other);
}

}  // namespace rdmatop::analysis
