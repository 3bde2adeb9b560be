#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "triage/reasoning/job_context.hpp"
#include "triage/reasoning/verdict_parts.hpp"
#include "triage/reasoning/wording.hpp"

namespace rdmatop::triage {
namespace {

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
  RunLog::Groups on_sockets = incident.logs().groups(Role::Network);
  const std::size_t all = on_sockets.size();
  std::erase_if(on_sockets, [](const Group& each) { return each.facts.value != "Socket"; });
  if (on_sockets.empty()) return {};
  NameSet hosts;
  for (const Group& each : on_sockets) hosts.insert(incident.host_map().author_of(each));
  return fmt::format("NCCL fell back to TCP sockets{} ({}), {}.", on_hosts(hosts),
                     cited(incident.cite(on_sockets.front())),
                     on_sockets.size() < all ? "while other hosts use RDMA; the two cannot talk to each other"
                                             : "so traffic between hosts does not use RDMA");
}

}  // namespace

std::vector<std::string> setting_notes(const Incident& incident) {
  constexpr std::string_view kMustAgree[] = {"NCCL_IB_TC", "NCCL_IB_SL", "NCCL_IB_QPS_PER_CONNECTION",
                                             "NCCL_IB_DISABLE"};
  constexpr std::size_t kMaxSettingNotes = 12;
  std::vector<std::string> notes;
  for (const Group& each : incident.logs().groups(Role::Setting)) {
    if (notes.size() >= kMaxSettingNotes) break;
    const Facts& facts = each.facts;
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

}  // namespace rdmatop::triage
