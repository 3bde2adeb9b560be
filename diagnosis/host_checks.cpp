#include "diagnosis/host_checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "diagnosis/fault_period.hpp"
#include "diagnosis/host_observations.hpp"
#include "diagnosis/small_mtus.hpp"

namespace rdmatop::diagnosis {
namespace {

constexpr std::size_t kMaxHostsAsked = 8;
constexpr Duration kWindowMargin = 2min;

bool is_in_logs(const std::string& host, const JobFailure& job) {
  return job.ends.contains(host) || job.job_hosts.contains(host) || std::ranges::count(job.candidates, host) > 0;
}

const Suspect* suspect_on(const std::string& host, const std::vector<Suspect>& suspects) {
  const auto found = std::ranges::find(suspects, host, &Suspect::host);
  return found == suspects.end() ? nullptr : &*found;
}

/// The readings that would show a cause of this class: QP counts, or the states of the ports that were ever up.
std::vector<const Readings*> telling_readings(const HostHistory& history, const Suspect* suspect,
                                              FailureClass failure) {
  std::vector<const Readings*> all;
  for (const auto& [name, device] : history.devices) {
    if (suspect != nullptr && !suspect->device.empty() && name != suspect->device) continue;
    if (is_creation(failure) && !device.qps.empty()) all.push_back(&device.qps);
    for (const auto& [number, port] : device.ports) {
      const bool was_up = std::ranges::any_of(port.active, [](const auto& state) { return state.second != 0; });
      if (is_loss_of_path(failure) && was_up) all.push_back(&port.active);
    }
  }
  return all;
}

/// Empty where nothing is missing. A NIC that hangs has no readings, although its host goes on answering.
std::string missing_data_text(const HostHistory& history, const std::vector<const Readings*>& telling,
                              const JobFailure& job) {
  if (!job.failed_at) return {};
  std::vector<TimeWindow> missing = periods_without_data({history.samples.begin(), history.samples.end()}, job);
  for (const Readings* readings : telling) {
    if (missing.empty()) missing = periods_without_data(times_of(*readings), job);
  }
  for (const WallTime failed : history.failed_scrapes) {
    if (!missing.empty() || failed > *job.failed_at) break;
    const auto next = history.samples.upper_bound(failed);
    if (next != history.samples.begin() && next != history.samples.end()) missing.push_back({*std::prev(next), *next});
  }
  if (missing.empty()) return {};
  // The last is the nearest to the failure.
  return fmt::format("no data from {} to {}{}", format_clock(missing.back().from), format_clock(missing.back().to),
                     missing.size() > 1 ? ", nor in " + count_of(missing.size() - 1, "earlier period") : "");
}

HostCheck check_without_samples(const HostHistory& history, const JobFailure& job) {
  const auto window = window_of(job);
  HostCheck check{.result = CheckResult::Unavailable, .summary = "no data"};
  if (window) check.summary += fmt::format(" from {} to {}", format_clock(window->from), format_clock(window->to));
  if (!history.problem.empty()) check.observations.push_back(history.problem);
  if (!history.failed_scrapes.empty()) check.observations.emplace_back("its exporter answered no scrape in that time");
  return check;
}

HostCheck check_history(const HostHistory& history, const Suspect* suspect, const JobFailure& job) {
  using enum HostObservation::Weight;
  constexpr std::size_t kMaxObservations = 12;
  if (history.samples.empty()) return check_without_samples(history, job);
  const std::vector<HostObservation> seen = observe_host(history, suspect, job);
  const std::vector<const Readings*> telling = telling_readings(history, suspect, job.failure);
  const std::string missing = missing_data_text(history, telling, job);
  const HostObservation::Weight weight = seen.empty() ? None : seen.front().weight;

  HostCheck check;
  for (std::size_t i = 0; i < std::min(seen.size(), kMaxObservations); ++i) check.observations.push_back(seen[i].text);
  if (weight == Cause) {
    check.result = CheckResult::Confirms;
    check.summary = seen.front().text;
    check.device = is_plain_name(seen.front().device) ? seen.front().device : "";
    check.cause = seen.front().cause;
    check.cause_is_a_guess = seen.front().cause_is_a_guess;
    check.is_traced = seen.front().is_the_failure;
  } else if (!missing.empty()) {
    check.result = CheckResult::Unavailable;
    check.summary = missing;
  } else if (weight == Doubt) {
    check.summary = seen.front().text;
  } else if (!job.failed_at) {
    check.summary = "no cause is in its samples, but the logs give no time (use --at)";
  } else if (job.failure == FailureClass::NotRdma && !job.hang) {
    check.summary = seen.empty() ? "its NICs show no fault" : seen.front().text;
  } else if (telling.empty() && (is_creation(job.failure) || is_loss_of_path(job.failure))) {
    check.result = CheckResult::Unavailable;
    check.summary = fmt::format("no data on {} of {}", is_creation(job.failure) ? "the QPs" : "an active port",
                                suspect != nullptr && !suspect->device.empty() ? suspect->device : "any NIC");
  } else if (suspect == nullptr || suspect->reason == SuspectReason::DiedFirst || telling.empty() ||
             job.failure == FailureClass::NotRdma) {
    check.summary = "nothing there explains the failure";
  } else {
    check.result = CheckResult::Weakens;
    check.summary = is_creation(job.failure) ? "no limit was near in any sample"
                                             : "its link stayed up, and nothing there explains the failure";
  }
  return check;
}

/// The suspects; without any, the candidates, or the ends of the failed connections if they are few.
std::vector<std::string> hosts_to_ask(const JobFailure& job, const EvidenceSource& source,
                                      const std::vector<Suspect>& suspects) {
  if (const auto sole = source.sole_host()) return {*sole};
  std::vector<std::string> asked;
  const auto ask = [&](std::string_view host) {
    if (!host.empty() && std::ranges::count(asked, host) == 0) asked.emplace_back(host);
  };
  for (const Suspect& each : suspects) ask(each.host);
  if (!asked.empty()) return asked;
  for (const std::string& host : job.candidates) {
    if (asked.size() < kMaxHostsAsked) ask(host);
  }
  if (!asked.empty()) return asked;
  for (const std::string_view host :
       job.ends.size() > kMaxHostsAsked ? NameSet{job.first.reporter, job.first.peer} : job.ends) {
    ask(host);
  }
  std::ranges::sort(asked, natural_less);
  return asked;
}

bool confirms_a_cause(const HostCheck& check) { return check.result == CheckResult::Confirms; }

/// Whether the MTU of a NIC can be the cause. It stands for days, so any fault at the time of the failure goes first.
bool small_mtu_explains(const std::string& host, const SmallMtu& mtu, const JobFailure& job,
                        const std::vector<Suspect>& suspects, const std::vector<HostCheck>& checks) {
  if (std::ranges::any_of(checks, [](const HostCheck& c) { return confirms_a_cause(c) && c.cause != "mtu_mismatch"; }))
    return false;
  // The other two classes say that a packet had the wrong size. Timeouts have many causes.
  if (job.failure != FailureClass::RetryExceeded || suspects.empty()) return true;
  const Suspect* suspect = suspect_on(host, suspects);
  return suspect != nullptr && suspect->reason != SuspectReason::DiedFirst &&
         suspect->reason != SuspectReason::PortEvent && (suspect->device.empty() || suspect->device == mtu.device);
}

/// Looks at every host of the job, since one host's small MTU can break a connection between two others.
Status check_mtus(const JobFailure& job, EvidenceSource& source, const std::vector<Suspect>& suspects,
                  std::vector<HostCheck>& checks) {
  using enum FailureClass;
  if (!job.failed_at ||
      (job.failure != RemoteInvalidRequest && job.failure != LocalLength && job.failure != RetryExceeded))
    return {};
  std::set<std::string> hosts(job.candidates.begin(), job.candidates.end());
  for (const std::string_view host : job.job_hosts) hosts.emplace(host);
  for (const std::string_view host : job.ends) hosts.emplace(host);
  const HostMtus mtus = TRY(source.mtus_of(hosts, {*job.failed_at - kWindowMargin, *job.failed_at}));
  std::size_t added = 0;
  for (const auto& entry : find_small_mtus(mtus)) {
    const std::string& host = entry.first;
    const SmallMtu& mtu = entry.second;
    const bool explains = small_mtu_explains(host, mtu, job, suspects, checks);
    auto check = std::ranges::find_if(checks, [&](auto& c) { return c.host == host && c.source == source.kind(); });
    if (check == checks.end()) {
      if (++added > kMaxHostsAsked) continue;
      check = checks.insert(check, {.source = source.kind(), .host = host, .summary = mtu.text});
    }
    check->observations.push_back(mtu.text);
    if (!explains || confirms_a_cause(*check)) continue;
    check->result = CheckResult::Confirms;
    check->summary = mtu.text;
    check->device = is_plain_name(mtu.device) ? mtu.device : "";
    check->cause = "mtu_mismatch";
  }
  return {};
}

Status ask_source(const JobFailure& job, EvidenceSource& source, const std::vector<Suspect>& suspects,
                  std::vector<HostCheck>& checks) {
  const std::vector<std::string> asked = hosts_to_ask(job, source, suspects);
  if (asked.empty()) return Error{"the logs name no host to ask about"};
  for (const std::string& host : asked) {
    const HostHistory history = TRY(source.history_of(host, window_of(job)));
    const Suspect* suspect = suspect_on(host, suspects);
    HostCheck check = check_history(history, suspect, job);
    if (confirms_a_cause(check) && suspect == nullptr && !is_in_logs(host, job))
      check = {.summary = "the logs do not mention this host", .observations = std::move(check.observations)};
    check.source = source.kind();
    check.host = host;
    checks.push_back(std::move(check));
  }
  return check_mtus(job, source, suspects, checks);
}

/// Gives each suspect the NIC that shows a cause, and adds the one host that shows a cause, if there is just one.
void name_confirmed(std::vector<Suspect>& suspects, const std::vector<HostCheck>& checks) {
  const HostCheck* first = nullptr;
  bool only_one = true;
  for (const HostCheck& check : checks) {
    if (!confirms_a_cause(check)) continue;
    if (first == nullptr) first = &check;
    only_one = only_one && check.host == first->host;
    for (Suspect& suspect : suspects) {
      if (suspect.host == check.host && suspect.device.empty()) suspect.device = check.device;
    }
  }
  if (first == nullptr || !only_one || suspect_on(first->host, suspects) != nullptr) return;
  if (!suspects.empty() && first->cause != "mtu_mismatch") return;
  suspects.push_back({.host = first->host,
                      .device = first->device,
                      .reason = SuspectReason::Counters,
                      .why = "around the time of the failure, " + first->summary,
                      .what = "shows a fault at that time"});
}

/// Gives each suspect NIC its switch port, and a suspect switch its name if all the hosts that are known agree on it.
void name_switches(const JobFailure& job, EvidenceSource& source, std::vector<Suspect>& suspects) {
  std::set<std::string> hosts;
  for (const Suspect& suspect : suspects) {
    if (!suspect.host.empty() && !suspect.device.empty()) hosts.insert(suspect.host);
    hosts.insert(suspect.on_switch.begin(), suspect.on_switch.end());
  }
  const auto window = window_of(job);
  if (hosts.empty() || !window) return;
  HostFarEnds far_ends = source.far_ends_of(hosts, *window).value_or({});
  for (Suspect& suspect : suspects) {
    if (const auto own = far_ends[suspect.host].find(suspect.device); own != far_ends[suspect.host].end())
      suspect.far_end = printable(own->second.label());
    std::map<std::string, std::size_t> hosts_on;
    for (const std::string& host : suspect.on_switch) {
      if (const auto end = far_ends[host].find(suspect.device); end != far_ends[host].end())
        ++hosts_on[end->second.name];
    }
    if (hosts_on.size() == 1 && hosts_on.begin()->second * 2 > suspect.on_switch.size())
      suspect.switch_name = printable(hosts_on.begin()->first);
  }
}

void rerank(std::vector<Suspect>& suspects, const std::vector<HostCheck>& checks) {
  const auto support = [&](const Suspect& suspect) {
    int sum = 0;
    for (const HostCheck& each : checks) {
      if (each.host == suspect.host) sum += confirms_a_cause(each) ? 2 : each.result == CheckResult::Weakens ? -1 : 0;
    }
    return sum;
  };
  std::stable_sort(suspects.begin(), suspects.end(),
                   [&](const Suspect& a, const Suspect& b) { return support(a) > support(b); });
}

}  // namespace

std::optional<TimeWindow> window_of(const JobFailure& job) {
  const auto period = fault_period(job);
  if (!period) return {};
  return TimeWindow{period->from - kWindowMargin, *job.failed_at + kWindowMargin};
}

HostCheck unavailable(const EvidenceSource& source, const Error& why) {
  return {.source = source.kind(),
          .result = CheckResult::Unavailable,
          .summary = why.hint.empty() ? why.message : why.message + "; " + why.hint};
}

void check_hosts(const JobFailure& job, EvidenceSource& source, std::vector<Suspect>& suspects,
                 std::vector<HostCheck>& checks) {
  // What an earlier source revealed is decided again, since this one may show a cause on another host.
  std::erase_if(suspects, [](const Suspect& each) { return each.reason == SuspectReason::Counters; });
  if (const Status asked = ask_source(job, source, suspects, checks); !asked)
    checks.push_back(unavailable(source, asked.error()));
  name_confirmed(suspects, checks);
  name_switches(job, source, suspects);
  rerank(suspects, checks);
}

void weigh_checks(const std::vector<HostCheck>& checks, std::vector<Suspect>& suspects) {
  for (Suspect& suspect : suspects) {
    const auto says = [&](CheckResult result) {
      return std::ranges::find_if(
          checks, [&](const HostCheck& each) { return each.host == suspect.host && each.result == result; });
    };
    if (const auto check = says(CheckResult::Confirms); check != checks.end() && !check->cause.empty()) {
      // An exporter that stops answering may only have been restarted.
      const bool is_direct = check->cause != "peer_down";
      const Cause* cause = &cause_named(is_direct ? check->cause : "host_down");
      const bool is_named_twice = suspect.reason != SuspectReason::Counters && suspect.confidence > Confidence::Low;
      if (is_direct && !check->cause_is_a_guess && (is_named_twice || cause->drain || check->is_traced)) {
        suspect.causes = {cause};
        suspect.confidence = Confidence::High;
      } else if (suspect.confidence != Confidence::High) {
        std::erase(suspect.causes, cause);
        suspect.causes.insert(suspect.causes.begin(), cause);
        suspect.confidence = Confidence::Medium;
      }
    } else if (says(CheckResult::Weakens) != checks.end()) {
      suspect.confidence = std::min(suspect.confidence, Confidence::Medium);
      std::erase(suspect.causes, suspect.causes.size() > 1 ? &cause_named("host_down") : nullptr);
    }
  }
}

}  // namespace rdmatop::diagnosis
