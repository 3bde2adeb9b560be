#include "triage/reasoning/job_context.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "catalog/drivers.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "triage/reasoning/wording.hpp"

namespace rdmatop::triage {
namespace {

constexpr std::uint64_t kMaxRetries = 7;
constexpr std::uint64_t kLongestTimeout = 31;

std::optional<std::uint64_t> numeric_setting(const LogSummary& logs, std::string_view name) {
  return parse_unsigned(find_setting(logs, name).value_or(""));
}

/// The 21 of 2.21.5.
std::optional<std::uint64_t> nccl_minor_version(const LogSummary& logs) {
  if (logs.groups(Role::Version).empty()) return {};
  return parse_unsigned(split(logs.groups(Role::Version).front().facts.value, '.').at(1));
}

bool uses_plugin(const LogSummary& logs) {
  const std::deque<Group>& networks = logs.groups(Role::Network);
  return std::any_of(networks.begin(), networks.end(),
                     [](const Group& g) { return g.facts.value.starts_with("IBext"); });
}

Duration ack_timeout(std::uint64_t exponent) { return 4096ns * (std::int64_t{1} << exponent); }

struct SettingRule {
  std::string_view name;
  std::uint64_t least, most;  ///< The values that it is about.
  std::string_view remark;
};

constexpr SettingRule kSettingRules[] = {
    {"NCCL_IB_RETRY_CNT", 8, UINT64_MAX, "is invalid: the field holds 0 to 7"},
    {"NCCL_IB_RETRY_CNT", 0, 3, "fails the QP after few losses; the default is 7"},
    {"NCCL_IB_TIMEOUT", 32, UINT64_MAX, "is invalid: it is an exponent from 0 to 31, not a time"},
    {"NCCL_IB_TIMEOUT", 0, 0, "switches the timeout off: a dead peer hangs the job instead of failing it"},
    {"NCCL_IB_TIMEOUT", 1, 15, "is short for a large fabric; current NCCL defaults to 20"},
    {"NCCL_IB_TIMEOUT", 24, 31, "lets a dead peer go unnoticed for 8 minutes or more, so the watchdog may fire first"},
    {"NCCL_IB_QPS_PER_CONNECTION", 129, UINT64_MAX, "is invalid: the most is 128"},
    {"NCCL_IB_QPS_PER_CONNECTION", 9, 128, "multiplies the QPs on every NIC"},
    {"NCCL_IB_SL", 16, UINT64_MAX, "is invalid: service levels are 0 to 15"},
    {"NCCL_IB_TC", 256, UINT64_MAX, "is invalid: the traffic class is one byte"},
    {"NCCL_IB_DISABLE", 1, UINT64_MAX, "switches NCCL's own RDMA transport off"},
};

std::optional<std::string> gid_index_remark(const Incident& incident, std::string_view value) {
  const FailureClass failure = incident.failure();
  if (failure != FailureClass::QpModifyFailed && failure != FailureClass::RetryExceeded) return {};
  if (!parse_unsigned(value) || nccl_minor_version(incident.logs()).value_or(0) < 22) return {};
  return "pins an index that can differ between hosts; this NCCL picks the GID itself when it is unset";
}

std::optional<std::string> socket_fallback_note(const Incident& incident) {
  LogEvents on_sockets = incident.log_events({Role::Network});
  const std::size_t all = on_sockets.size();
  std::erase_if(on_sockets, [](const LogEvent& each) { return each.facts().value != "Socket"; });
  if (on_sockets.empty()) return {};
  const std::string who = name_or_count(hosts_of(on_sockets));
  return fmt::format("NCCL fell back to TCP sockets{}{} ({}), {}.", who.empty() ? "" : " on ", who,
                     cited(incident.cite(on_sockets.front())),
                     on_sockets.size() < all ? "while other hosts use RDMA; the two cannot talk to each other"
                                             : "so traffic between hosts does not use RDMA");
}

}  // namespace

std::optional<std::string_view> find_setting(const LogSummary& logs, std::string_view name) {
  for (const Group& group : logs.groups(Role::Setting)) {
    if (group.facts.name == name) return group.facts.value;
  }
  return {};
}

std::uint64_t nics_per_host(const LogSummary& logs) {
  std::ptrdiff_t most = 0;
  for (const Group& group : logs.groups(Role::Devices)) {
    most = std::max(most, std::count(group.facts.value.begin(), group.facts.value.end(), ':'));
  }
  return static_cast<std::uint64_t>(most);
}

std::optional<analysis::JobShape> job_shape(const LogSummary& logs) {
  const auto number = [](std::string_view text) {
    return std::min<std::uint64_t>(parse_unsigned(text).value_or(0), 1 << 24);
  };
  analysis::JobShape shape{.nodes = 0, .procs = 0};
  for (const Group& group : logs.groups(Role::Nodes)) {
    shape.nodes = std::max(shape.nodes, number(group.facts.name));
    shape.procs = std::max(shape.procs, number(group.facts.value));
  }
  if (shape.nodes == 0) {
    // Older versions give only each rank's place, from which the ranks of one host can be counted.
    std::map<std::string_view, std::set<std::uint32_t>> ranks_of_host;
    std::uint64_t ranks = 0;
    for (const Group& group : logs.groups(Role::Rank)) ranks = std::max(ranks, number(group.facts.value));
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

analysis::NcclJob nccl_settings(const LogSummary& logs) {
  analysis::NcclJob settings{.qps_per_connection = std::clamp<std::uint64_t>(
                                 numeric_setting(logs, "NCCL_IB_QPS_PER_CONNECTION").value_or(1), 1, 128)};
  if (!logs.groups(Role::Channels).empty()) {
    const Facts& printed = logs.groups(Role::Channels).front().facts;
    settings.channels = parse_unsigned(printed.name).value_or(settings.channels);
    settings.channels_per_peer = parse_unsigned(printed.value).value_or(settings.channels_per_peer);
  }
  return settings;
}

std::optional<Onset> find_onset(const Incident& incident) {
  if (incident.failure() != FailureClass::RetryExceeded) return {};
  const LogSummary& logs = incident.logs();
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
               fmt::format("{}, with {}", basis, count_of(static_cast<std::uint64_t>(retries), "retry", "retries"))};
}

JobPhase find_phase(const Incident& incident) {
  constexpr std::uint64_t kCollectivesOfAStart = 100;
  if (incident.primary().empty()) return JobPhase::Unknown;
  const LogEvent& first = incident.first();
  const auto came_before = [&](const LogEvent& each) { return order_of(each, first) != Order::After; };
  const auto is_late = [](const Group& g) { return parse_unsigned(g.facts.value).value_or(0) > kCollectivesOfAStart; };
  const LogEvents steps = incident.log_events({Role::Progress});
  const std::deque<Group>& timeouts = incident.logs().groups(Role::Watchdog);
  if (std::any_of(steps.begin(), steps.end(), came_before) || std::any_of(timeouts.begin(), timeouts.end(), is_late)) {
    return JobPhase::MidRun;
  }
  const LogEvents start = incident.log_events({Role::Address, Role::Devices, Role::Network});
  if (start.empty()) return JobPhase::Unknown;
  if (const auto started = first_of(start).at; started && first.at) {
    const Duration running = *first.at - *started - find_onset(incident).value_or(Onset{}).at_most;
    return running > 10min ? JobPhase::MidRun : running < 1min ? JobPhase::StartUp : JobPhase::Unknown;
  }
  // A completion needs a connection, so without a time it may as well come from a log that was cut.
  const bool never_finished = incident.logs().count(Role::InitDone) == 0 &&
                              (first.facts().role != Role::Completion || incident.logs().count(Role::Rank) > 0);
  return never_finished ? JobPhase::StartUp : JobPhase::Unknown;
}

std::vector<std::string> setting_notes(const Incident& incident) {
  constexpr std::string_view kMustAgree[] = {"NCCL_IB_TC", "NCCL_IB_SL", "NCCL_IB_QPS_PER_CONNECTION",
                                             "NCCL_IB_DISABLE"};
  constexpr std::size_t kMaxSettingNotes = 12;
  std::vector<std::string> notes;
  for (const LogEvent& each : incident.log_events({Role::Setting})) {
    if (notes.size() >= kMaxSettingNotes) break;
    const Facts& facts = each.facts();
    const auto add = [&](std::string_view remark) {
      notes.push_back(fmt::format("{}={} {} ({}).", facts.name, facts.value, remark, cited(incident.cite(each))));
    };
    const auto value = parse_unsigned(facts.value);
    for (const SettingRule& rule : kSettingRules) {
      if (rule.name == facts.name && value && *value >= rule.least && *value <= rule.most) add(rule.remark);
    }
    if (facts.name == "NCCL_IB_GID_INDEX") {
      if (const auto remark = gid_index_remark(incident, facts.value)) add(*remark);
    }
    if (std::find(std::begin(kMustAgree), std::end(kMustAgree), facts.name) == std::end(kMustAgree)) continue;
    if (const auto usual = find_setting(incident.logs(), facts.name); usual != facts.value) {
      add(fmt::format("differs from the {} that other ranks have", *usual));
    }
  }
  if (const auto note = socket_fallback_note(incident)) notes.push_back(*note);
  return notes;
}

std::optional<std::string> qp_budget(const LogSummary& logs) {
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
      "At {} of {} and {}, each communicator needs about {} a NIC for rings and trees, and up to {} for all-to-all. "
      "Recent ConnectX NICs run out of QPs near {}, and {}; some other NICs hold only a few thousand.",
      count_of(shape->nodes, "host"), count_of(shape->procs, "rank"), count_of(shape->nics, "NIC"),
      count_of(collectives, "QP"), format_count(all_to_all), format_count(kConnectXProvenQps), outcome);
}

}  // namespace rdmatop::triage
