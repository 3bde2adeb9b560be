#include "cli/service_history.hpp"

#include <fmt/format.h>

#include <cerrno>

#include "cli/output.hpp"
#include "cli/sources.hpp"
#include "cli/stop_signal.hpp"
#include "collector/recording/verified.hpp"
#include "core/units.hpp"

namespace rdmatop::cli {
namespace {

/// Slurm's health check allows 40 s in all.
constexpr Duration kTimeForPastDay = 25s, kTimeForVerifiedFile = 2s;

void read_samples(analysis::PastDay& past, const DeviceFilter& filter, analysis::AnalyzerOptions settings) {
  const WallTime written = history_written_until();
  settings.hysteresis = false;
  settings.verified_at = past.verified_at;
  const auto recording = open_replay({.filter = filter, .replay = past.history}, {.from = past.from});
  auto review = recording ? analysis::look_back(**recording, settings, analysis::Analysed::Changes) : recording.error();
  if (review) {
    analysis::add_gaps_at_ends(*review, past.from, written);
    past.review = *std::move(review);
    return;
  }
  const int cause = review.error().errno_value;
  // An error with a hint tells of samples from another time, so a service has run here.
  if (cause != ENOENT && (cause != ENODATA || !review.error().hint.empty())) past.expected = true;
  if (cause == ENODATA && past.from > written) past.expected = false;
  past.why_unread = cause == ENOENT ? fmt::format("there is no history at {}; 'rdmatop serve' keeps one", past.history)
                                    : review.error().message;
}

}  // namespace

void add_history_option(Command& command, std::optional<std::string>& history) {
  command.option("--history", "DIR", history,
                 fmt::format("Where 'serve --history' records (default {})", kServiceHistory));
}

std::string history_folder(const CommonOptions& common, const std::optional<std::string>& history) {
  return history.value_or(common.sysfs_root ? "" : kServiceHistory);
}

WallTime history_written_until() { return wall_now() - 5s; }

PastDayReader::PastDayReader(const CommonOptions& common, const std::optional<std::string>& history,
                             analysis::AnalyzerOptions settings)
    : worker_("history", "", kTimeForPastDay) {
  const analysis::PastDay unread{.history = history_folder(common, history),
                                 .from = wall_now() - analysis::kPastDay,
                                 .why_unread = "the history was not read within " + format_duration(kTimeForPastDay),
                                 .expected = true};
  latest_->publish(unread.history.empty() ? analysis::PastDay{} : unread);
  if (unread.history.empty()) return;
  worker_.start([latest = latest_, past = unread](Heartbeat& /*heartbeat*/) mutable {
    past.verified_at = collector::read_verified_time(past.history);
    past.from = std::max(past.from, past.verified_at.value_or(past.from));
    latest->publish(past);
    return Status();
  });
  worker_.wait(started_ + kTimeForVerifiedFile);
  worker_.start([latest = latest_, filter = common.filter, options = std::move(settings),
                 configured = history.has_value()](Heartbeat& /*heartbeat*/) {
    analysis::PastDay past = *latest->get();
    past.expected = configured;
    read_samples(past, filter, options);
    latest->publish(std::move(past));
    return Status();
  });
}

std::optional<WallTime> PastDayReader::verified_at() const { return latest_->get()->verified_at; }

analysis::PastDay PastDayReader::finish() const {
  const std::atomic<bool>& stop = catch_stop_signals();
  while (worker_.busy() && !stop && mono_now() - started_ < kTimeForPastDay) {
    show_progress("reading the history");
    worker_.wait(mono_now() + 100ms);
  }
  show_progress("");
  return *latest_->get();
}

}  // namespace rdmatop::cli
