#include "fleet/fleet_targets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "catalog/metrics.hpp"
#include "core/address_book.hpp"
#include "core/host_list.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::fleet {
namespace {

/// How long a host that has stopped answering, and a job that has ended, are still known.
constexpr Duration kHostMemory = 1h, kJobMemory = 24h;
/// Twice the longest scrape interval that the alerts allow.
constexpr Duration kOldestCurrentData = 2min;

using TargetValues = std::map<ScrapeTarget, double>;

Result<TargetValues> values_by_target(PrometheusClient& client, const std::string& expression, WallTime at) {
  TargetValues values;
  for (const TimeSeries& series : TRY(client.query("max by (job, instance) (" + expression + ")", at)))
    values[target_of(series)] = series.value();
  return values;
}

std::string some_of(std::vector<std::string> names) {
  return fmt::format("{:.200}", compress_host_list(std::move(names)));
}

/// By its id, with or without its kind, or by its name. The pods of a Kubernetes job have that name and a suffix.
std::string job_series(const std::string& job, const std::string& range) {
  const std::string pattern = promql_literal(job);
  const auto over = [&](Metric metric, const std::string& matchers) {
    const std::string selector = fmt::format("{}{{{}}}", metric_name(metric), matchers);
    return range.empty() ? "timestamp(" + selector + ")" : "last_over_time(" + selector + range + ")";
  };
  return fmt::format("{} or {} or {}", over(Metric::JobQps, "job_id=~" + promql_string("([a-z]+:)?" + pattern)),
                     over(Metric::JobInfo, "job_name=" + promql_string(job)),
                     over(Metric::JobInfo, R"(job_namespace!="", job_name=~)" + promql_string(pattern + "-.*")));
}

/// Moves the fleet's time back to the end of a job that is over.
Result<TargetValues> targets_of_job(PrometheusClient& client, const FleetRequest& request, Fleet& fleet) {
  const std::string& job = *request.job;
  // A job hangs for many minutes after one of its hosts has died.
  const std::string lately = job_series(job, promql_range(std::max(fleet.window, kHostMemory)));
  TargetValues targets = TRY(values_by_target(client, lately, fleet.at));
  if (!targets.empty() && (request.at || !TRY(client.query(job_series(job, ""), fleet.at)).empty())) return targets;
  const std::string last_seen =
      fmt::format("max_over_time(max({})[{:.0f}s:30s])", job_series(job, ""), to_seconds(kJobMemory));
  const std::vector<TimeSeries> ended = TRY(client.query(last_seen, fleet.at));
  if (ended.empty() && !targets.empty()) return targets;
  if (ended.empty()) {
    return Error{
        fmt::format("no exporter saw QPs of the job '{}' in the day before {}", job, format_date_time(fleet.at)),
        "give a Slurm job's id or a pod's name; for an older job add --at, or name its hosts with --hosts"};
  }
  const WallTime end(from_seconds(ended.front().value()));
  if (!request.at) {
    // The errors that ended it are scraped just after it has gone.
    fleet.at = std::min(fleet.at, end + std::min<Duration>(1min, fleet.window / 2));
    fleet.notes.push_back(
        fmt::format("The job was last seen at {}, so this is the time of its end.", format_date_time(end)));
  }
  return values_by_target(client, lately, end + 1s);
}

struct KnownHost {
  std::set<ScrapeTarget> targets, answering;
  double scrapes = 0;
};
using KnownHosts = std::map<std::string, KnownHost>;

/// A pod's address can pass to another host. It then belongs to the one that has it now.
Result<KnownHosts> known_hosts(PrometheusClient& client, Fleet& fleet) {
  const std::string& info = metric_name(Metric::HostInfo);
  const auto by_name = [&](const std::string& expression) {
    return client.query("max by (job, instance, hostname) (" + expression + ")", fleet.at);
  };
  KnownHosts hosts;
  std::map<ScrapeTarget, std::vector<std::string>> names_now;
  const std::string scrapes = fmt::format("count_over_time({0}{1}) and time() - timestamp({0}) < {2:.0f}", info,
                                          promql_range(fleet.window), to_seconds(kOldestCurrentData));
  for (const TimeSeries& series : TRY(by_name(scrapes))) {
    KnownHost& host = hosts[series.label("hostname")];
    host.answering.insert(target_of(series));
    host.targets.insert(target_of(series));
    host.scrapes = std::max(host.scrapes, series.value());
    names_now[target_of(series)].push_back(series.label("hostname"));
  }
  const Duration memory = std::max(kHostMemory, fleet.window);
  for (const TimeSeries& series : TRY(by_name("last_over_time(" + info + promql_range(memory) + ")"))) {
    if (!names_now.contains(target_of(series))) hosts[series.label("hostname")].targets.insert(target_of(series));
  }
  std::vector<std::string> mixed;
  for (const auto& [target, sharing] : names_now) {
    if (sharing.size() > 1) mixed.insert(mixed.end(), sharing.begin(), sharing.end());
  }
  for (const std::string& name : mixed) hosts.erase(name);
  if (!mixed.empty())
    fleet.notes.push_back("Left out, since they share the labels job and instance: " + some_of(mixed) + ".");
  hosts.erase("");
  return hosts;
}

Status keep_named_hosts(const std::vector<std::string>& wanted, KnownHosts& hosts, Fleet& fleet) {
  const std::set<std::string, std::less<>> listed(wanted.begin(), wanted.end());
  std::set<std::string_view> found;
  std::map<std::string_view, std::string_view> by_short_name;
  for (const std::string& name : listed) by_short_name.emplace(short_host_name(name), name);
  std::erase_if(hosts, [&](const auto& host) {
    auto entry = listed.find(host.first);
    if (entry == listed.end()) entry = listed.find(short_host_name(host.first));
    if (entry == listed.end() && by_short_name.contains(host.first)) entry = listed.find(by_short_name[host.first]);
    if (entry != listed.end()) found.insert(*entry);
    return entry == listed.end();
  });
  if (hosts.empty()) {
    return Error{fmt::format("Prometheus has no rdmatop metrics of {} from the hour before {}", some_of(wanted),
                             format_date_time(fleet.at)),
                 "name the hosts as their exporters do, in the label hostname of " + metric_name(Metric::HostInfo)};
  }
  std::vector<std::string> unknown;
  std::ranges::copy_if(listed, std::back_inserter(unknown), [&](auto& name) { return !found.contains(name); });
  if (!unknown.empty())
    fleet.notes.push_back("Not checked, since no exporter has that name: " + some_of(unknown) + ".");
  return {};
}

Status mark_hosts_that_do_not_answer(PrometheusClient& client, FleetTargets& found) {
  Fleet& fleet = found.fleet;
  std::vector<std::string> instances;
  for (const auto& [target, position] : found.hosts) {
    if (!fleet.hosts[position].answers()) instances.push_back(target.second);
  }
  const std::string info = metric_name(Metric::HostInfo) + '{' + instance_matcher(instances) + '}';
  const std::string memory = promql_range(kHostMemory);
  const std::string of_exporters = fmt::format(" and on (job, instance) last_over_time({}{})", info, memory);
  const TargetValues last_up =
      TRY(values_by_target(client, "last_over_time(up" + memory + ")" + of_exporters, fleet.at));
  const std::string failed_once = fmt::format("idelta(up[{:.0f}s]) < 0", 2 * to_seconds(kOldestCurrentData));
  const TargetValues missed = TRY(values_by_target(client, failed_once + of_exporters, fleet.at));
  const std::string last_seen = fmt::format("max_over_time(timestamp({})[{:.0f}s:15s])", info, to_seconds(kHostMemory));
  const TargetValues seen = TRY(values_by_target(client, last_seen, fleet.at));
  for (const auto& [target, position] : found.hosts) {
    FleetHost& host = fleet.hosts[position];
    const auto time = seen.contains(target) ? std::optional(WallTime(from_seconds(seen.at(target)))) : std::nullopt;
    if (host.answers() || time < host.last_seen) continue;
    host.last_seen = time;
    host.data = missed.contains(target)                              ? HostData::MissedScrape
                : last_up.contains(target) && last_up.at(target) > 0 ? HostData::Removed
                                                                     : HostData::Silent;
  }
  return {};
}

Status mark_stale_hosts(PrometheusClient& client, FleetTargets& found) {
  // Either alone could be a wrong clock, or a first scrape.
  const std::string stale = fmt::format("changes({0}[{1:.0f}s]) == 0 and time() - {0} > {1:.0f}",
                                        metric_name(Metric::SampleTime), to_seconds(kOldestCurrentData));
  for (const auto& [target, value] : TRY(values_by_target(client, stale, found.fleet.at))) {
    const auto host = found.hosts.find(target);
    if (host != found.hosts.end() && found.fleet.hosts[host->second].answers())
      found.fleet.hosts[host->second].data = HostData::Stale;
  }
  return {};
}

Status note_targets_without_a_name(PrometheusClient& client, Fleet& fleet) {
  const std::string expression =
      fmt::format("(up == 0 and on (job) {0}) unless on (job, instance) last_over_time({0}{1})",
                  metric_name(Metric::HostInfo), promql_range(kHostMemory));
  const TargetValues failing = TRY(values_by_target(client, expression, fleet.at));
  if (failing.empty()) return {};
  fleet.notes.push_back(fmt::format("Not checked: {} that did not answer in the last hour, such as {}.",
                                    count_of(failing.size(), "scrape target"), failing.begin()->first.second));
  return {};
}

void list_hosts(const KnownHosts& hosts, FleetTargets& found) {
  std::vector<std::string> ordered, scraped_twice;
  std::vector<double> scrapes;
  for (const auto& [name, host] : hosts) {
    ordered.push_back(name);
    if (!host.answering.empty()) scrapes.push_back(host.scrapes);
    if (host.answering.size() > 1) scraped_twice.push_back(name);
  }
  std::ranges::stable_sort(ordered, natural_less);
  std::ranges::sort(scrapes);
  const double usual = scrapes.empty() ? 0 : scrapes[scrapes.size() / 2];
  for (const std::string& name : ordered) {
    const KnownHost& host = hosts.at(name);
    // Scrapes are spread over their interval, so hosts differ by one.
    const bool is_partial = host.scrapes < std::max(2.0, std::min(usual - 1, usual * 0.9));
    for (const ScrapeTarget& target : host.targets) found.hosts[target] = found.fleet.hosts.size();
    found.fleet.hosts.push_back({name, host.answering.empty() ? HostData::Silent
                                       : is_partial           ? HostData::Partial
                                                              : HostData::Current});
  }
  if (!scraped_twice.empty())
    found.fleet.notes.push_back("Several targets give one host name, and count as one host: " + some_of(scraped_twice) +
                                ".");
}

}  // namespace

Result<FleetTargets> find_targets(PrometheusClient& client, const FleetRequest& request) {
  FleetTargets found{{.at = request.at.value_or(wall_now()), .window = request.window}};
  Fleet& fleet = found.fleet;
  const TargetValues of_job = request.job ? TRY(targets_of_job(client, request, fleet)) : TargetValues();
  KnownHosts hosts = TRY(known_hosts(client, fleet));
  if (request.job) {
    std::erase_if(hosts, [&](const auto& host) {
      return std::ranges::none_of(host.second.targets, [&](const auto& target) { return of_job.contains(target); });
    });
  }
  if (hosts.empty()) {
    return Error{"Prometheus has no rdmatop metrics from the hour before " + format_date_time(fleet.at),
                 "it must scrape 'rdmatop serve' on each host; for an earlier time, give --at"};
  }
  if (!request.hosts.empty()) TRY(keep_named_hosts(request.hosts, hosts, fleet));
  if (!request.job && request.hosts.empty()) TRY(note_targets_without_a_name(client, fleet));
  list_hosts(hosts, found);
  if (!std::ranges::all_of(fleet.hosts, &FleetHost::answers)) TRY(mark_hosts_that_do_not_answer(client, found));
  TRY(mark_stale_hosts(client, found));
  return found;
}

}  // namespace rdmatop::fleet
