#include "triage/reasoning/job_context.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "catalog/drivers.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::triage {
namespace {

constexpr std::uint64_t kMaxRetries = 7;
constexpr std::uint64_t kMaxRanks = 1 << 24;
constexpr std::uint64_t kLongestTimeout = 31;

std::optional<std::uint64_t> numeric_setting(const RunLog& logs, std::string_view name) {
  return parse_unsigned(find_setting(logs, name).value_or(""));
}

bool uses_plugin(const RunLog& logs) {
  return std::ranges::any_of(logs.groups(Role::Network),
                             [](const Group& g) { return g.facts.value.starts_with("IBext"); });
}

Duration ack_timeout(std::uint64_t exponent) { return 4096ns * (std::int64_t{1} << exponent); }

}  // namespace

std::optional<std::string_view> find_setting(const RunLog& logs, std::string_view name) {
  for (const Group& group : logs.groups(Role::Setting)) {
    if (group.facts.name == name) return group.facts.value;
  }
  return {};
}

std::optional<std::uint64_t> nccl_minor_version(const RunLog& logs) {
  if (logs.groups(Role::Version).empty()) return {};
  return parse_unsigned(split(logs.groups(Role::Version).back().get().facts.value, '.').at(1));
}

std::optional<std::uint64_t> world_size(const RunLog& logs) {
  std::optional<std::uint64_t> largest;
  for (const Group& group : logs.groups(Role::Rank)) largest = std::max(largest, parse_unsigned(group.facts.value));
  return largest <= kMaxRanks ? largest : std::nullopt;
}

std::uint64_t nics_per_host(const RunLog& logs) {
  std::ptrdiff_t most = 0;
  for (const Group& group : logs.groups(Role::Devices)) {
    // A port is "mlx5_0:1/RoCE", or with its rail and plane "mlx5_0:1:0:1/RoCE".
    const auto is_port = [](std::string_view word) { return contains(word, ":"); };
    most = std::max(most, std::ranges::count_if(split(group.facts.value, ' '), is_port));
  }
  return static_cast<std::uint64_t>(most);
}

std::optional<analysis::JobShape> job_shape(const RunLog& logs) {
  const auto number = [](std::string_view text) {
    return std::min<std::uint64_t>(parse_unsigned(text).value_or(0), kMaxRanks);
  };
  analysis::JobShape shape{.nodes = 0, .procs = 0};
  for (const Group& group : logs.groups(Role::Nodes)) {
    shape.nodes = std::max(shape.nodes, number(group.facts.name));
    shape.procs = std::max(shape.procs, number(group.facts.value));
  }
  if (shape.nodes == 0) {
    // Older versions give only each rank's place, from which the ranks of one host can be counted.
    std::map<std::string_view, std::set<std::uint32_t>> ranks_of_host;
    const std::uint64_t ranks = world_size(logs).value_or(0);
    for (const Group& group : logs.groups(Role::Rank)) {
      if (number(group.facts.value) != ranks || !group.facts.rank || group.facts.host.empty()) continue;
      std::set<std::uint32_t>& local = ranks_of_host[group.facts.host];
      local.insert(*group.facts.rank);
      shape.procs = std::max<std::uint64_t>(shape.procs, local.size());
    }
    if (shape.procs > 0) shape.nodes = (ranks + shape.procs - 1) / shape.procs;
  }
  if (shape.nodes == 0 || shape.procs == 0) return {};
  shape.nics = nics_per_host(logs) != 0 ? nics_per_host(logs) : shape.procs;
  return shape;
}

analysis::NcclJob nccl_settings(const RunLog& logs) {
  analysis::NcclJob settings{
      .qps_per_connection = std::clamp<std::uint64_t>(numeric_setting(logs, "NCCL_IB_QPS_PER_CONNECTION").value_or(1),
                                                      1, analysis::kMaxNcclQpsPerConnection)};
  // The largest communicator gives the job's shape, and it has the fewest channels for each peer.
  for (const Group& group : logs.groups(Role::Channels)) {
    const std::uint64_t printed = parse_unsigned(group.facts.value).value_or(0);
    if (printed == 0 || (settings.channels_per_peer && *settings.channels_per_peer <= printed)) continue;
    settings.channels = parse_unsigned(group.facts.name).value_or(settings.channels);
    settings.channels_per_peer = std::min(printed, analysis::kMaxNcclChannels);
  }
  const std::uint64_t set = numeric_setting(logs, "NCCL_NCHANNELS_PER_NET_PEER").value_or(0);
  if (!settings.channels_per_peer && set > 0) {
    settings.channels_per_peer = std::bit_ceil(std::min(set, analysis::kMaxNcclChannels));
  }
  return settings;
}

std::optional<Onset> retry_time(const RunLog& logs) {
  const auto timeout = numeric_setting(logs, "NCCL_IB_TIMEOUT");
  const auto minor = nccl_minor_version(logs);
  if (timeout == 0U) return {};
  std::uint64_t shortest = 14;
  std::uint64_t longest = 20;
  std::string basis = "a default timeout between 14 and 20";
  if (timeout && *timeout <= kLongestTimeout) {
    shortest = longest = *timeout;
    basis = fmt::format("NCCL_IB_TIMEOUT={}", *timeout);
  } else if (!timeout && minor && !uses_plugin(logs)) {
    shortest = longest = *minor >= 23 ? 20 : *minor >= 14 ? 18 : 14;
    basis = fmt::format("NCCL 2.{}'s default timeout of {}", *minor, longest);
  }
  const auto retries = static_cast<std::int64_t>(
      std::clamp<std::uint64_t>(numeric_setting(logs, "NCCL_IB_RETRY_CNT").value_or(kMaxRetries), 1, kMaxRetries));
  // mlx5 firmware raises the exponent to at least 16, and by default waits twice the nominal time.
  return Onset{ack_timeout(shortest) * retries, ack_timeout(std::max<std::uint64_t>(longest, 16)) * 2 * retries,
               fmt::format("{}, with {}", basis, count_of(static_cast<std::uint64_t>(retries), "retry", "retries")),
               // NCCL prints its settings, and its address, only at the INFO level.
               shortest == longest && (timeout || !logs.groups(Role::Start).empty())};
}

Onset possible_retry_time(const RunLog& logs) {
  constexpr std::uint64_t kLongestUsualTimeout = 22;
  Onset onset = retry_time(logs).value_or(Onset{});
  if (!onset.is_certain) onset.at_most = ack_timeout(kLongestUsualTimeout) * 2 * static_cast<std::int64_t>(kMaxRetries);
  return onset;
}

std::optional<Duration> watchdog_wait(const RunLog& logs) {
  std::uint32_t longest = 0;
  for (const Group& group : logs.groups(Role::Watchdog)) longest = std::max(longest, group.facts.wait_seconds);
  return longest > 0 ? std::optional<Duration>(std::chrono::seconds(longest)) : std::nullopt;
}

JobPhase find_phase(const JobEvent& first, const RunLog& logs, const LogEvents& events) {
  constexpr std::uint64_t kCollectivesOfAStart = 100;
  const Group& error = group_of(first);
  const auto is_late = [](const Group& g) { return parse_unsigned(g.facts.value).value_or(0) > kCollectivesOfAStart; };
  if (error.steps > 0 || std::ranges::any_of(logs.groups(Role::Watchdog), is_late)) return JobPhase::MidRun;
  std::optional<WallTime> started;
  std::uint64_t communicators = 0;
  for (const Section* section : logs.sections()) {
    if (section != &logs.section_of(error) && section->steps > 0) return JobPhase::MidRun;
    if (!started) started = events.resolve(section->started_at);
    communicators += section->communicators;
  }
  if (started && first.when.at) {
    const Duration waited = first.kind == EventKind::Timeout ? retry_time(logs).value_or(Onset{}).at_most : 0s;
    const Duration running = *first.when.at - *started - waited;
    return running > 10min ? JobPhase::MidRun : running < 1min ? JobPhase::StartUp : JobPhase::Unknown;
  }
  if (logs.count(Role::Start) + logs.count(Role::Address) + logs.count(Role::Devices) + logs.count(Role::Network) ==
      0) {
    return JobPhase::Unknown;
  }
  // A completion needs a connection, so without a time it may as well come from a log that was cut.
  const bool never_finished =
      communicators == 0 && (error.facts.role != Role::Completion || logs.count(Role::Rank) > 0);
  return never_finished ? JobPhase::StartUp : JobPhase::Unknown;
}

std::optional<std::string> qp_budget(const RunLog& logs) {
  const auto shape = job_shape(logs);
  if (!shape || shape->nodes < 2) return {};
  analysis::NcclJob settings = nccl_settings(logs);
  settings.patterns = {analysis::NcclPattern::Ring, analysis::NcclPattern::Tree};
  const std::uint64_t collectives = analysis::nccl_qps(*shape, settings).per_nic;
  settings.patterns = {analysis::NcclPattern::AllToAll};
  const std::uint64_t all_to_all = analysis::nccl_qps(*shape, settings).per_nic;
  const std::string outcome =
      all_to_all >= kConnectXProvenQps
          ? "one all-to-all is past that"
          : fmt::format("that takes {} doing all-to-all",
                        count_of(kConnectXProvenQps / std::max<std::uint64_t>(all_to_all, 1) + 1, "communicator"));
  return fmt::format(
      "At {} of {} and {}, each communicator needs about {} a NIC for rings and trees, and up to {} for all-to-all; "
      "GIN and NVSHMEM are not counted. "
      "Recent ConnectX NICs run out of QPs near {}, and {}; some other NICs hold only a few thousand.",
      count_of(shape->nodes, "host"), count_of(shape->procs, "rank"), count_of(shape->nics, "NIC"),
      count_of(collectives, "QP"), format_count(all_to_all), format_count(kConnectXProvenQps), outcome);
}

}  // namespace rdmatop::triage
