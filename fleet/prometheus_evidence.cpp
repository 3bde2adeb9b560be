#include "fleet/prometheus_evidence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "catalog/metrics.hpp"
#include "catalog/symptoms.hpp"
#include "core/snapshot.hpp"
#include "core/text.hpp"

namespace rdmatop::fleet {
namespace {

/// Keeps a query's URL short enough for reverse proxies.
constexpr std::size_t kAddressesPerQuery = 50;
constexpr int kActiveState = static_cast<int>(PortState::Active);

std::uint64_t to_count(double value) { return static_cast<std::uint64_t>(std::clamp(value, 0.0, 1e18)); }

void add_readings(const TimeSeries& series, Readings& readings) {
  for (const auto& [time, value] : series.samples) readings[time] = to_count(value);
}

void add_finding_series(const TimeSeries& series, DeviceHistory& device) {
  const auto id = from_name<FindingId>(series.label("id"));
  if (!id || series.label("severity") == name_of(Severity::Info)) return;
  for (const auto& [time, value] : series.samples) {
    if (value > 0) device.findings[{*id, ""}].insert(time);
  }
}

/// A series begins with its first failure. `samples` are the times at which the host was scraped.
void add_verb_failures(const TimeSeries& series, HostHistory& history) {
  const std::string cause = series.label("cause");
  double before = 0;
  for (const auto& [time, count] : series.samples) {
    const auto scrape = history.samples.lower_bound(time);
    if (std::exchange(before, count) == count || scrape == history.samples.begin()) continue;
    history.devices[series.label("device")].failures.push_back(
        {{*std::prev(scrape), time}, {.verb = series.label("verb"), .cause = cause == "unknown" ? "" : cause}});
  }
}

void add_series(const TimeSeries& series, HostHistory& history) {
  const std::string metric = series.label("__name__");
  for (const auto& [time, value] : series.samples) {
    if (metric != "up") history.samples.insert(time);
    if (metric == "up" && value == 0) history.failed_scrapes.insert(time);
  }
  DeviceHistory& device = history.devices[series.label("device")];
  const auto port = static_cast<int>(parse_unsigned(series.label("port")).value_or(0));
  if (metric == metric_name(Metric::PortState)) {
    for (const auto& [time, state] : series.samples) device.ports[port].active[time] = state >= kActiveState ? 1 : 0;
  } else if (metric == metric_name(Metric::Finding)) {
    add_finding_series(series, device);
  } else if (metric == metric_name(Metric::ResourceLimit)) {
    device.qp_limit = to_count(series.value());
  } else if (metric == metric_name(Metric::ResourceUsed)) {
    add_readings(series, device.qps);
  } else if (metric == metric_name(Metric::ResourcePeak)) {
    add_readings(series, device.recent_peak_qps);
  }
  for (const Signal signal : watched_signals()) {
    if (metric == metric_name(signal)) add_readings(series, device.ports[port].totals[signal]);
  }
}

class PrometheusEvidence final : public EvidenceSource {
 public:
  explicit PrometheusEvidence(PrometheusClient client) : client_(std::move(client)) {}

  EvidenceKind kind() const override { return EvidenceKind::Prometheus; }

  Status add_addresses(const std::vector<std::string>& wanted, const std::optional<TimeWindow>& window,
                       AddressBook& book) override {
    // Look back an hour, because the series of a dead host have ended.
    const WallTime end = window ? window->to : wall_now();
    const Duration length = 1h + (window ? window->to - window->from : Duration{});
    const std::string hosts = fmt::format("max by (job, instance, hostname) (last_over_time({}{}))",
                                          metric_name(Metric::HostInfo), promql_range(length));
    for (const TimeSeries& series : TRY(client_.query(hosts, end))) {
      const std::string instance = series.label("instance");
      host_of_instance_[instance] = short_host_name(series.label("hostname"));
      targets_[host_of_instance_[instance]].insert({series.label("job"), instance});
      // A job's TCP connections often use the same address that Prometheus scrapes.
      const std::string address = instance.substr(0, instance.rfind(':'));
      if (is_address(address)) book.add(address, host_of_instance_[instance], "", AddressBook::Origin::Metrics);
    }
    if (host_of_instance_.empty()) return Error{"it has no rdmatop metrics from that time"};
    for (std::size_t first = 0; first < wanted.size(); first += kAddressesPerQuery) {
      TRY(add_address_owners(std::span(wanted).subspan(first, std::min(kAddressesPerQuery, wanted.size() - first)), end,
                             book));
    }
    return {};
  }

  Result<HostHistory> history_of(const std::string& host, const std::optional<TimeWindow>& window) override {
    if (!window) return Error{"the logs give no time", "give the time of the failure with --at"};
    HostHistory history;
    const auto targets = targets_.find(node_of(host));
    if (targets == targets_.end()) return HostHistory{.problem = "no exporter has that host name"};
    // An exporter in a pod gets another address when it restarts, so one host can have several targets.
    for (const Target& target : targets->second) TRY(add_target_history(target, *window, history));
    if (!history.samples.empty() && !history.failed_scrapes.empty() &&
        *history.failed_scrapes.rbegin() > *history.samples.rbegin()) {
      history.others_answered = TRY(exporters_answering({*history.samples.rbegin(), *history.failed_scrapes.rbegin()}));
      history.others_answered.erase(targets->first);
    }
    return history;
  }

  /// One query for all hosts: the names of a large job's hosts would not fit in a URL.
  Result<HostMtus> mtus_of(const std::set<std::string>& hosts, const TimeWindow& window) override {
    const std::string expression = fmt::format(
        "min by (instance, device) (last_over_time({1}{0}) unless on (instance, device, port) "
        R"((last_over_time({2}{0}) < {3} or last_over_time({4}{{role!~"data|"}}{0}))))",
        promql_range(window.to - window.from), metric_name(Metric::PortMtu), metric_name(Metric::PortState),
        kActiveState, metric_name(Metric::PortInfo));
    HostMtus of_nodes;
    for (const TimeSeries& series : TRY(client_.query(expression, window.to))) {
      const auto owner = host_of_instance_.find(series.label("instance"));
      if (owner != host_of_instance_.end()) of_nodes[owner->second][series.label("device")] = to_count(series.value());
    }
    return by_job_host(hosts, of_nodes);
  }

  Result<HostFarEnds> far_ends_of(const std::set<std::string>& hosts, const TimeWindow& window) override {
    const std::string expression = fmt::format(
        "last_over_time({0}{1}) and on (instance, device) count by (instance, device) (last_over_time({0}{1})) == 1",
        metric_name(Metric::FarEndInfo), promql_range(window.to - window.from));
    HostFarEnds of_nodes;
    for (const TimeSeries& series : TRY(client_.query(expression, window.to))) {
      const auto owner = host_of_instance_.find(series.label("instance"));
      if (owner != host_of_instance_.end())
        of_nodes[owner->second][series.label("device")] = {.name = series.label("switch"),
                                                           .port = series.label("switch_port")};
    }
    return by_job_host(hosts, of_nodes);
  }

 private:
  using Target = std::pair<std::string, std::string>;  ///< The labels job and instance.

  std::string node_of(const std::string& host) const {
    const auto node = node_of_pod_.find(host);
    return node == node_of_pod_.end() || targets_.contains(host) ? host : node->second;
  }

  /// The entries of `hosts`, under the names that the job has for them.
  template <class ByHost>
  ByHost by_job_host(const std::set<std::string>& hosts, const ByHost& of_nodes) const {
    ByHost chosen;
    for (const std::string& host : hosts) {
      if (const auto found = of_nodes.find(node_of(host)); found != of_nodes.end()) chosen[host] = found->second;
    }
    return chosen;
  }

  Status add_address_owners(std::span<const std::string> wanted, WallTime end, AddressBook& book) {
    std::vector<std::string> addresses;
    std::vector<std::string> lids;
    for (const std::string& each : wanted) {
      // Dots are not escaped in the regex. An extra match is harmless, since each result has its own address.
      (is_address(each) ? addresses : lids).emplace_back(words(each).back());
    }
    const auto selector = [](Metric metric, std::string_view label, const std::vector<std::string>& values) {
      return fmt::format("last_over_time({}{{{}=~{}}}[1h])", metric_name(metric), label,
                         promql_string(values.empty() ? "none" : join(values, "|")));
    };
    const std::string expression =
        selector(Metric::PortAddress, "address", addresses) + " or " + selector(Metric::PortInfo, "lid", lids);
    for (const TimeSeries& series : TRY(client_.query(expression, end))) {
      const auto owner = host_of_instance_.find(series.label("instance"));
      if (owner == host_of_instance_.end()) continue;
      if (const AddressOwner* named = book.find(series.label("address"))) node_of_pod_[named->host] = owner->second;
      const auto lid = parse_unsigned(series.label("lid"));
      book.add(lid ? lid_address(*lid) : series.label("address"), owner->second, series.label("device"),
               AddressBook::Origin::Metrics);
    }
    return {};
  }

  /// Raw samples, not increase(), which extrapolates and so would report events that never happened.
  Status add_target_history(const Target& target, const TimeWindow& window, HostHistory& history) {
    std::string metrics = "up";
    for (const Metric metric : {Metric::HostInfo, Metric::PortState, Metric::Finding, Metric::ResourceUsed,
                                Metric::ResourceLimit, Metric::ResourcePeak, Metric::VerbFailures}) {
      metrics += '|' + metric_name(metric);
    }
    for (const Signal signal : watched_signals()) metrics += '|' + metric_name(signal);
    const std::string expression =
        fmt::format(R"({{__name__=~"{}",job={},instance={},resource=~"qp|"}}{})", metrics, promql_string(target.first),
                    promql_string(target.second), promql_range(window.to - window.from));
    const std::vector<TimeSeries> all = TRY(client_.query(expression, window.to));
    for (const TimeSeries& series : all) add_series(series, history);
    for (const TimeSeries& series : all) {
      if (series.label("__name__") == metric_name(Metric::VerbFailures)) add_verb_failures(series, history);
    }
    return {};
  }

  /// For each host that was scraped in the window: whether it answered the last time. Those that had been down for
  /// long are left out.
  Result<std::map<std::string, bool>> exporters_answering(const TimeWindow& window) {
    const Duration length = window.to - window.from;
    const std::string expression =
        fmt::format("max by (instance) (last_over_time(up{}) and on (job, instance) last_over_time({}{}))",
                    promql_range(length), metric_name(Metric::HostInfo), promql_range(length + 2min));
    std::map<std::string, bool> answered;
    for (const TimeSeries& series : TRY(client_.query(expression, window.to))) {
      const auto owner = host_of_instance_.find(series.label("instance"));
      if (owner != host_of_instance_.end()) answered[owner->second] |= series.value() > 0;
    }
    return answered;
  }

  PrometheusClient client_;
  std::map<std::string, std::string> host_of_instance_;
  std::map<std::string, std::set<Target>> targets_;  ///< By host.
  /// The logs name a pod and the metrics name its node. They are matched by a GID that both give.
  std::map<std::string, std::string> node_of_pod_;
};

}  // namespace

Result<std::unique_ptr<EvidenceSource>> prometheus_evidence(const PrometheusOptions& options) {
  return std::unique_ptr<EvidenceSource>(std::make_unique<PrometheusEvidence>(TRY(PrometheusClient::create(options))));
}

}  // namespace rdmatop::fleet
