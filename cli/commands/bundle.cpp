#include "collector/recording/bundle.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <cerrno>

#include "cli/analysis_options.hpp"
#include "cli/bundle_files.hpp"
#include "cli/commands.hpp"
#include "cli/link_jobs.hpp"
#include "cli/output.hpp"
#include "cli/past_time.hpp"
#include "cli/routing_job.hpp"
#include "cli/service_history.hpp"
#include "cli/sources.hpp"
#include "cli/stop_signal.hpp"
#include "cli/version.hpp"
#include "cli/watch.hpp"
#include "collector/recording/format.hpp"
#include "collector/recording/writer.hpp"
#include "core/units.hpp"
#include "os/archive_writer.hpp"
#include "os/files.hpp"
#include "report/doctor.hpp"
#include "report/links.hpp"

namespace rdmatop::cli {
namespace {

struct BundleOptions {
  std::string file;
  std::optional<PastTime> since, until;
  std::optional<std::string> history;
  Duration window = 5s;
  analysis::AnalyzerOptions analysis;
  RoutingOptions routing;
  LinkOptions links;
};

/// The samples of a bundle, in the order of their times.
struct BundleSamples {
  std::shared_ptr<const Recording> past;
  std::vector<SnapshotPtr> watched;
};

/// A host without a history still gets its bundle.
Result<std::shared_ptr<const Recording>> open_past(const CommonOptions& common, const BundleOptions& options) {
  if (common.replay) return open_replay(common, TRY(range_of(options.since, options.until, std::nullopt)));
  const collector::TimeRange range = TRY(range_of(options.since, options.until, wall_now(), 2h));
  auto past = open_replay({.filter = common.filter, .replay = options.history.value_or(kServiceHistory)}, range);
  if (past || (options.history && past.error().errno_value != ENODATA)) return past;
  note(fmt::format("the bundle has no history: {}", past.error().message));
  return std::shared_ptr<const Recording>();
}

Result<BundleSamples> gather_samples(const CommonOptions& common, const BundleOptions& options) {
  if (common.replay && options.history)
    return Error{"--replay and --history both name what to read", "give one of them"};
  if (common.replay) TRY(refuse_routing_options(options.routing));
  collector::SamplerJobs jobs = basic_jobs();
  add_routing_job(options.routing, jobs);
  TRY(add_link_jobs(common, options.links, options.routing.tool, jobs));
  add_recorded_cables(history_folder(common, options.history), jobs);
  BundleSamples samples{TRY(open_past(common, options))};
  if (common.replay) return samples;
  Watch watch{options.analysis, kDoctorQpBudget, 2min, [&](const SnapshotPtr& snapshot) {
                Snapshot sample = *snapshot;
                sample.sampling_since.reset();  // Or it would look as if the service had been restarted.
                samples.watched.push_back(std::make_shared<const Snapshot>(std::move(sample)));
                return Status();
              }};
  watch.analysis.window = options.window;
  // A NIC that has left the bus is when a bundle is needed most.
  if (samples.past) watch.analysis.expected_devices = watch.analysis.expected_devices.value_or(0);
  TRY(watch_host(common, watch, std::move(jobs)));
  return samples;
}

Result<std::string> encode_samples(const BundleSamples& samples) {
  UniqueFd memory(::memfd_create("recording", MFD_CLOEXEC));
  if (!memory) return errno_error("cannot hold the recording", errno);
  const std::string path = fmt::format("/proc/self/fd/{}", memory.get());
  collector::RecordingWriter writer = TRY(collector::RecordingWriter::start(std::move(memory), "the recording"));
  const std::atomic<bool>& stop = catch_stop_signals();
  for (std::size_t index = 0; samples.past && index < samples.past->size(); ++index) {
    if (stop) return Error{"interrupted"};
    if (index % 256 == 0)
      show_progress(fmt::format("copying sample {} of {}", format_count(index), format_count(samples.past->size())));
    // A damaged sample leaves a gap.
    if (const auto snapshot = samples.past->at(index)) TRY(writer.append(**snapshot));
  }
  show_progress("");
  for (const SnapshotPtr& snapshot : samples.watched) TRY(writer.append(*snapshot));
  return read_file(path, collector::kLargestRecording);
}

/// "ticket" for "/tmp/ticket.tar.gz"
std::string folder_in_archive(const std::string& file) {
  const std::string_view name = base_name(file);
  const std::string_view stem = name.substr(0, std::min(name.rfind(".tar"), name.rfind(".tgz")));
  return stem.empty() || stem.starts_with('.') ? "rdmatop" : printable(stem);
}

Result<analysis::Review> write_bundle(const CommonOptions& common, const BundleOptions& options, int fd) {
  const BundleSamples samples = TRY(gather_samples(common, options));
  const std::string recording = TRY(encode_samples(samples));
  // From the recording itself, so that whoever replays it sees the same findings.
  analysis::AnalyzerOptions settings = options.analysis;
  settings.hysteresis = false;
  const auto opened = TRY(collector::open_recording_bytes(recording, "the recording"));
  const analysis::DoctorReport doctor =
      analysis::make_doctor_report(TRY(analysis::look_back(*opened.recording, settings)), true, {});
  const report::LinksReport links{*doctor.review.latest, settings.thresholds};
  const auto sysfs_root = common.replay ? std::nullopt : std::optional(TRY(sysfs_root_of(common)));
  const std::vector<std::pair<std::string_view, std::string>> texts{
      {"summary.md", report::doctor_markdown(doctor, settings.thresholds, version_line())},
      {"findings.txt", report::doctor_text(doctor, {})},
      {"findings.json", report::doctor_json(doctor)},
      {"links.txt", report::links_text(links, {})},
      {"links.json", report::links_json(links)},
      {"versions.txt", bundle_versions(*doctor.review.latest->snapshot, sysfs_root)},
      {"kernel.log", bundle_kernel_log(doctor.review, !common.replay)}};
  const std::string folder = folder_in_archive(options.file);
  std::vector<ArchivedFile> files;
  files.reserve(texts.size() + 1);
  for (const auto& [name, text] : texts) files.push_back({fmt::format("{}/{}", folder, name), text});
  files.push_back({fmt::format("{}/{}", folder, collector::kBundledRecording), recording});
  if (const Status written = write_tar_gz(fd, files, wall_now()); !written) return written.error().within(options.file);
  return doctor.review;
}

Result<Outcome> run_bundle(const CommonOptions& common, const BundleOptions& options) {
  catch_stop_signals();
  const UniqueFd file = TRY(create_new_file(options.file));
  const Result<analysis::Review> review = write_bundle(common, options, file.get());
  if (!review) {
    ::unlink(options.file.c_str());
    return review.error();
  }
  const auto bytes = static_cast<std::uint64_t>(::lseek(file.get(), 0, SEEK_END));
  TRY(print(fmt::format(
      "Wrote {} ({}): {}, in {} from {} to {}.\n{}", printable(options.file), format_bytes(bytes),
      report::finding_counts(*review), count_of(review->samples, "sample"), format_date_time(review->from),
      format_clock(review->to),
      stdout_style().next_steps({fmt::format("tar -xzOf {} {}  # to paste into the ticket", shell_quote(options.file),
                                             shell_quote(folder_in_archive(options.file) + "/summary.md")),
                                 "rdmatop --replay " + shell_quote(options.file)}))));
  return Outcome::Fine;
}

}  // namespace

Command bundle_command() {
  Command command{
      .name = "bundle",
      .summary = "Write a summary, findings, links, versions, kernel lines and history to one file, for a ticket",
      .notes =
          "Example: sudo rdmatop bundle ticket.tar.gz --since 2h\n\n"
          "It holds host, process, job and user names and addresses; no token, and of any environment only NCCL's\n"
          "RDMA settings. --replay opens it. Exits with 0 once it is written, whatever it found.",
      .common = {Common::Device, Common::Exclude, Common::Replay, Common::SysfsRoot}};
  auto& options = command.runs(run_bundle);
  command.argument("FILE", options.file, "The .tar.gz to create; an existing one is never overwritten");
  command.option("--since", "TIME", options.since, "How much history to take (default 2h; of a --replay, all)");
  command.option("--until", "TIME", options.until, "Where the history stops");
  add_history_option(command, options.history);
  command.option("--window", "SECONDS", options.window, "How long to watch this host as well (default 5)");
  add_topology_option(command, options.links);
  add_analysis_options(command, options.analysis);
  add_routing_options(command, options.routing);
  return command;
}

}  // namespace rdmatop::cli
