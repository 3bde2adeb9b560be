#pragma once

#include <memory>
#include <optional>
#include <string>

#include "analysis/past_day.hpp"
#include "cli/command.hpp"
#include "os/worker.hpp"

/// The history that `serve` keeps, as the other commands see it.
namespace rdmatop::cli {

inline constexpr const char* kServiceHistory = "/var/lib/rdmatop";

void add_history_option(Command& command, std::optional<std::string>& history);

/// The folder of the host that is sampled. Empty for a --sysfs-root with no history set, which may be another host's.
std::string history_folder(const CommonOptions& common, const std::optional<std::string>& history);

/// The time up to which a service that runs has written its samples.
WallTime history_written_until();

/// Reads the past day in the background, so that it takes no time from the watch and a hung disk cannot stop it.
class PastDayReader {
 public:
  PastDayReader(const CommonOptions& common, const std::optional<std::string>& history,
                analysis::AnalyzerOptions settings);

  std::optional<WallTime> verified_at() const;
  /// Waits only for a bounded time.
  analysis::PastDay finish() const;

 private:
  MonoTime started_ = mono_now();
  std::shared_ptr<Latest<analysis::PastDay>> latest_ = std::make_shared<Latest<analysis::PastDay>>();
  Worker worker_;
};

}  // namespace rdmatop::cli
