#include <fmt/format.h>
#include <unistd.h>

#include "cli/output.hpp"
#include "cli/probe_commands.hpp"
#include "cli/sources.hpp"
#include "cli/stop_signal.hpp"
#include "cli/verbs_jobs.hpp"
#include "core/units.hpp"
#include "probes/capacity/capacity.hpp"
#include "probes/capacity/users.hpp"
#include "report/probe.hpp"

namespace rdmatop::cli {
namespace {

constexpr Duration kUserCheckInterval = 200ms;
constexpr Duration kLongestWithoutUserCheck = 10s;
constexpr const char* kForceHint =
    "the test can use up the QPs that a job needs: drain the node first, or give --force";

struct CapacityFlags {
  probes::CapacityOptions capacity;
  bool force = false;
};

/// Looks at the device's users in the background while QPs are being made.
class UserWatch {
 public:
  UserWatch(std::unique_ptr<Source> source, std::string device)
      : source_(std::move(source)), device_(std::move(device)) {}

  Status check() {
    while (const SnapshotPtr snapshot = source_->next({})) {
      TRY(probes::require_card_unused(*snapshot, device_, ::getpid()));
      last_seen_ = mono_now();
    }
    if (mono_now() - last_seen_ < kLongestWithoutUserCheck) return {};
    return Error{"the kernel has stopped reporting who uses " + device_};
  }

 private:
  std::unique_ptr<Source> source_;
  std::string device_;
  MonoTime last_seen_ = mono_now();
};

Result<Outcome> run_probe_capacity(const CommonOptions& common, const CapacityFlags& flags) {
  probes::CapacityOptions options = flags.capacity;
  if (options.transport == Transport::Xrc || options.transport == Transport::Srq) {
    return Error{"--transport must be rc, uc or ud here", "see 'rdmatop probe capacity --help'"};
  }
  const SnapshotPtr host = take_brief_snapshot({});
  options.device = TRY(probes::only_device({.filter = common.filter, .roles = probes::roles_in(*host)}, note));
  options.past_device_margin = flags.force;

  CommonOptions card = common;
  card.filter = {probes::devices_on_card_of(*host, options.device)};
  const Result<SnapshotPtr> before = take_snapshot(card);
  if (const Device* device = before ? (*before)->find_device(options.device) : nullptr) {
    options.in_use_before = device->resources[ResourceKind::Qp].used;
  }
  std::optional<UserWatch> users;
  if (!flags.force) {
    const Status unused = probes::require_card_unused(before ? **before : Snapshot{}, options.device, ::getpid());
    if (!unused) return unused.error().with_hint(kForceHint);
    users.emplace(TRY(open_source(card, {.interval = kUserCheckInterval}, {})), options.device);
  }

  const std::atomic<bool>& stop = catch_stop_signals();
  options.check_continue = [&](std::uint64_t created) -> Status {
    show_progress(fmt::format("{}: {}", options.device, count_of(created, "QP")));
    const Status going = stop ? Error{"interrupted"} : users ? users->check() : Status();
    if (going) return {};
    return going.error()
        .with_hint(stop ? "" : kForceHint)
        .within(fmt::format("stopped and freed {}", count_of(created, "QP")));
  };
  const Result<CapacityReport> report = probes::measure_capacity(options);
  show_progress("");
  if (!report) return report.error();
  TRY(print(common.json ? report::capacity_json(*report) : report::capacity_text(*report, stdout_style())));
  return Outcome::Fine;
}

}  // namespace

Command probe_capacity_command() {
  Command c{.name = "capacity",
            .summary = "Create QPs until something stops it, and name that limit",
            .notes =
                "This can use up a job's QPs, so it refuses a card that is in use, stops when a user appears,\n"
                "and stops at 45% of max_qp. It frees everything.\n\n"
                "Example:\n"
                "  rdmatop probe capacity --device mlx5_0 --max 50000",
            .common = {Common::Json, Common::Device}};
  CapacityFlags& o = c.runs(run_probe_capacity);
  c.bounded("--max", o.capacity.max_qps, 1, INT32_MAX, "Stop after this many QPs");
  c.flag("--force", o.force, "Run even if the card is in use, and continue until the device refuses");
  c.option("--transport", "rc|uc|ud", o.capacity.transport, "The type of QP to create (default rc)");
  add_queue_options(c, o.capacity.sizes, 1);
  return c;
}

}  // namespace rdmatop::cli
