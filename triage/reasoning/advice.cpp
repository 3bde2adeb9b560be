#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <span>

#include "catalog/next_steps.hpp"
#include "catalog/symptoms.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "diagnosis/job_causes.hpp"
#include "triage/decoding/log_files.hpp"
#include "triage/reasoning/job_context.hpp"
#include "triage/reasoning/nic_choice.hpp"
#include "triage/reasoning/verdict_parts.hpp"

namespace rdmatop::triage {
namespace {

/// Makes the values that the steps need, for each place where a cause may be looked for.
class StepPlaces {
 public:
  StepPlaces(const Incident& incident, const Verdict& verdict, const std::optional<TimeWindow>& window)
      : incident_(incident), verdict_(verdict) {
    if (incident.host_map().has_pods()) everywhere_["in_pods"] = "yes";
    if (!incident.logs().all().hang_files.dumps.empty()) everywhere_["has_dumps"] = "yes";
    if (const Stack* stack = verdict.stack; stack != nullptr && stack != &nccl_stack()) {
      const auto add = [&](const char* name, std::string_view setting) { everywhere_[name] = setting; };
      add("other_stack", stack->id);
      everywhere_[std::string(stack->id)] = "yes";
      add("debug_setting", stack->debug);
      add("no_gpudirect_setting", stack->no_gpudirect);
      add("one_rail_setting", stack->one_rail);
      add("small_mtu_setting", stack->small_mtu);
      add("cpu_posts_setting", stack->cpu_posts);
    }
    if (!window) return;
    // A time that the log gave without a zone is in that of its host, which will read it the same way.
    const bool is_local = std::ranges::any_of(incident.primary(), [&](const JobEvent* each) {
      return each->when.at == verdict.failed_at && !written_time_of(*each)->has_zone;
    });
    const auto text_of = [&](WallTime time) {
      const auto whole = std::chrono::floor<std::chrono::seconds>(time);
      const std::string local = format_date_time(whole);
      return is_local ? fmt::format("{}T{}", words(local)[0], words(local)[1]) : format_iso_time(whole);
    };
    everywhere_.insert({{"since", text_of(window->from)}, {"until", text_of(window->to)}});
  }

  /// The two ends of the first error.
  StepContext first_error() const {
    if (incident_.primary().empty()) return {Adviser::Triage, values_of("", "")};
    const JobEvents& failures = incident_.diagnosis().first_failures;
    const JobEvent& first = failures.empty() ? incident_.first() : first_of(failures);
    const bool is_own_error = verdict_.failure == FailureClass::NotRdma && first.kind != EventKind::PeerClosed;
    // The host that reports a hang is only the first whose watchdog ran out.
    const std::string_view host = first.kind == EventKind::Watchdog ? "" : first.host;
    StepContext context{Adviser::Triage,
                        values_of(host, verdict_.devices.size() == 1 ? verdict_.devices[0] : first.device,
                                  is_own_error ? verdict_.first_error : std::nullopt)};
    if (info_of(verdict_.failure).involves_peer && !first.peer.empty()) {
      context.peer = values_of(first.peer, first.peer_device);
    }
    context.here.merge(job_values());
    return context;
  }

  /// The suspect, and a host that failed with it.
  StepContext around(const Suspect& suspect) const {
    if (!suspect.switch_name.empty()) return first_error();
    const bool has_own_line =
        suspect.reason == SuspectReason::DiedFirst ||
        (verdict_.failure == FailureClass::NotRdma && suspect.reason == SuspectReason::OnlyReporter);
    StepContext context{Adviser::Triage,
                        values_of(suspect.host, suspect.device, has_own_line ? suspect.cause : std::nullopt)};
    if (suspect.lid) context.here["lid"] = std::to_string(*suspect.lid);
    // A command with no host would run on the user's own.
    if (suspect.host.empty()) context.here["no_ssh"] = "yes";
    for (const JobEvent* each : incident_.primary()) {
      if (context.peer || !info_of(verdict_.failure).involves_peer || each->host.empty() || each->peer.empty())
        continue;
      if (each->peer == suspect.host) context.peer = values_of(each->host, each->device);
      if (each->host == suspect.host) context.peer = values_of(each->peer, each->peer_device);
    }
    if (!incident_.primary().empty()) context.here.merge(job_values());
    return context;
  }

 private:
  StepValues values_of(std::string_view host, std::string_view device, const std::optional<Citation>& line = {}) const {
    StepValues values = everywhere_;
    values["host"] = is_plain_name(host) ? host : "";
    values["device"] = is_plain_name(device) ? device : "";
    if (const std::string_view pod = incident_.host_map().pod_of(host); is_plain_name(pod)) values["pod"] = pod;
    if (is_address(host)) values["unnamed"] = canonical_address(host);
    // An IPv6 address is most often a GID, on which no sshd listens.
    if (contains(host, ":") || values.contains("in_pods")) values["no_ssh"] = "yes";
    if (line && line->file != "stdin" && line->line != 0 && !is_archive_member(line->file)) {
      values["file"] = line->file.starts_with('/') ? line->file : "./" + line->file;
      values["line"] = std::to_string(line->line);
    }
    return values;
  }

  StepValues job_values() const {
    const Facts& facts = facts_of(incident_.first());
    const analysis::NcclJob nccl = nccl_settings(incident_.logs());
    const auto above_one = [](std::uint64_t count) { return count > 1 ? std::to_string(count) : ""; };
    StepValues values{{"peer_ip", is_address(facts.peer) ? canonical_address(facts.peer) : ""},
                      {"no_dma_buf", verdict_.errno_value == EOPNOTSUPP ? "yes" : ""},
                      {"qps_per_connection", above_one(nccl.qps_per_connection)},
                      {"channels_per_peer", nccl.channels_per_peer ? std::to_string(*nccl.channels_per_peer) : ""}};
    if (shape_) {
      values.insert({{"nodes", std::to_string(shape_->nodes)},
                     {"procs", std::to_string(shape_->procs)},
                     {"nics", std::to_string(shape_->nics)}});
    }
    return values;
  }

  const Incident& incident_;
  const Verdict& verdict_;
  std::optional<analysis::JobShape> shape_ = job_shape(incident_.logs());
  StepValues everywhere_;
};

std::vector<std::string> steps_for(const Suspect& suspect, StepContext context) {
  if (!suspect.switch_name.empty()) return next_steps("both_look_back", context);
  std::vector<std::string> steps;
  const bool is_unfit =
      suspect.confidence == Confidence::High && suspect.causes.size() == 1 && suspect.causes.front()->drain;
  if (is_unfit) {
    context.here["reason"] = drain_reason(*suspect.causes.front(), context.here["device"]);
    steps = next_steps("drain", context);
  }
  add_steps(steps, next_steps("lid_owner address_owner pod read_line", context));
  if (suspect.reason != SuspectReason::OnlyReporter) add_steps(steps, next_steps("look_back kernel_log", context));
  if (is_unfit) add_steps(steps, next_steps("bundle", context));
  return steps;
}

std::vector<diagnosis::RankedCause> causes_of(const Incident& incident, const Verdict& verdict) {
  using diagnosis::RankedCause;
  std::vector<RankedCause> ranked =
      rank_causes(incident.evidence(), incident.hang(), incident.diagnosis().first_failures, verdict.suspects);
  if (verdict.stack != nullptr) {
    std::erase_if(ranked, [&](const RankedCause& each) { return verdict.stack->impossible.has(each.cause->id); });
  }
  // On InfiniBand a GID is not used within one subnet.
  const auto lists_infiniband = [](const Group& group) { return contains(group.facts.value, "/IB"); };
  if (verdict.failure == FailureClass::RetryExceeded && incident.first().local_gid.empty() &&
      std::ranges::any_of(incident.logs().groups(Role::Devices), lists_infiniband)) {
    std::erase_if(ranked, [](const RankedCause& each) { return each.cause->id == "wrong_gid"; });
  }
  const bool is_explained = !ranked.empty() && ranked.front().suspect != nullptr &&
                            ranked.front().confidence > Confidence::Low &&
                            ranked.front().suspect->reason != SuspectReason::CommonPeer;
  if (const auto sign = is_explained ? std::nullopt : sign_of_a_wrong_nic(incident)) {
    const Cause* wrong_nic = &cause_named("wrong_nic");
    std::erase_if(ranked, [&](const RankedCause& each) { return each.cause == wrong_nic; });
    for (RankedCause& each : ranked) each.confidence = Confidence::Low;
    ranked.insert(ranked.begin(), {wrong_nic, Confidence::Medium, *sign});
  }
  return ranked;
}

}  // namespace

void add_advice(const Incident& incident, const std::optional<TimeWindow>& window, Verdict& verdict) {
  if (!verdict.job_failed) {
    if (verdict.ended_by == EndedBy::Unknown) verdict.next = next_steps("job_hosts", {});
    return;
  }
  const StepPlaces places(incident, verdict, window);
  const StepContext first_error = places.first_error();
  for (const diagnosis::RankedCause& each : causes_of(incident, verdict)) {
    const StepContext context = each.suspect != nullptr ? places.around(*each.suspect) : first_error;
    verdict.causes.push_back({each.cause->id, each.confidence, each.why, next_steps(each.cause->steps, context)});
  }

  for (const Suspect& suspect :
       std::span(verdict.suspects).first(std::min(verdict.suspects.size(), diagnosis::kFewHosts))) {
    add_steps(verdict.next, steps_for(suspect, places.around(suspect)));
  }
  if (verdict.failure != FailureClass::NotRdma && verdict.suspects.empty()) {
    add_steps(verdict.next, next_steps("peer_owner both_look_back both_doctors", first_error));
  }
  add_steps(verdict.next, verdict.causes.empty() ? next_steps("read_line", first_error) : next_steps(verdict.causes));
  const bool says_little =
      !incident.primary().empty() && (names_no_cause(facts_of(incident.first()).role) ||
                                      verdict.failure == FailureClass::Unrecognized || incident.first().host.empty());
  if (verdict.next.empty() || (verdict.suspects.empty() && says_little)) {
    add_steps(verdict.next, next_steps("full_logs", first_error));
  }
}

}  // namespace rdmatop::triage
