#include "fleet/prometheus_evidence.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "catalog/metrics.hpp"
#include "core/snapshot.hpp"
#include "core/text.hpp"
#include "fleet/prometheus_client.hpp"

namespace rdmatop::fleet {
namespace {

/// Keeps a query's URL short enough for reverse proxies.
constexpr std::size_t kAddressesPerQuery = 50;

std::uint64_t to_count(double value) { return static_cast<std::uint64_t>(std::clamp(value, 0.0, 1e18)); }

std::uint64_t increase_of(const TimeSeries& series) {
  double sum = 0;
  for (std::size_t i = 1; i < series.samples.size(); ++i) {
    const double now = series.samples[i].second;
    const double before = series.samples[i - 1].second;
    sum += now >= before ? now - before : now;
  }
  return to_count(sum);
}

std::uint64_t peak_of(const TimeSeries& series) {
  double peak = 0;
  for (const auto& [time, value] : series.samples) peak = std::max(peak, value);
  return to_count(peak);
}

void add_port_states(const TimeSeries& series, DeviceHistory& device) {
  constexpr double kActive = static_cast<int>(PortState::Active);
  device.link_watched = true;
  for (std::size_t i = 1; i < series.samples.size(); ++i) {
    device.port_went_down |= series.samples[i - 1].second >= kActive && series.samples[i].second < kActive;
  }
}

void add_series(const TimeSeries& series, DeviceHistory& device) {
  const std::string metric = series.label("__name__");
  if (metric == metric_name(Metric::PortState)) {
    add_port_states(series, device);
  } else if (metric == metric_name(Metric::Finding)) {
    const auto id = from_name<FindingId>(series.label("id"));
    if (id && series.label("severity") != name_of(Severity::Info) && peak_of(series) > 0) device.findings.insert(*id);
  } else if (metric == metric_name(Metric::ResourceLimit)) {
    device.qp_limit = peak_of(series);
  } else if (metric == metric_name(Metric::ResourceUsed) || metric == metric_name(Metric::ResourcePeak)) {
    device.peak_qps = std::max(device.peak_qps.value_or(0), peak_of(series));
  }
  for (const Signal signal : watched_signals()) {
    if (metric == metric_name(signal)) device.increases[signal] += increase_of(series);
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
    const std::string hosts =
        fmt::format("max by (instance, hostname) (last_over_time({}[1h]))", metric_name(Metric::HostInfo));
    for (const TimeSeries& series : TRY(client_.query(hosts, end))) {
      const std::string instance = series.label("instance");
      host_of_instance_[instance] = short_host_name(series.label("hostname"));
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

  Result<std::optional<HostHistory>> history_of(const std::string& host,
                                                const std::optional<TimeWindow>& window) override {
    if (!window) return Error{"the logs give no time", "give the time of the failure with --at"};
    std::optional<HostHistory> history;
    const auto node = node_of_pod_.find(host);
    for (const auto& [instance, owner] : host_of_instance_) {
      if (owner == (node == node_of_pod_.end() ? host : node->second) && !history)
        history = TRY(history_of_instance(instance, *window));
    }
    return history;
  }

 private:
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
  Result<std::optional<HostHistory>> history_of_instance(const std::string& instance, const TimeWindow& window) const {
    std::string metrics = "up";
    for (const Metric metric : {Metric::HostInfo, Metric::PortState, Metric::Finding, Metric::ResourceUsed,
                                Metric::ResourceLimit, Metric::ResourcePeak}) {
      metrics += '|' + metric_name(metric);
    }
    for (const Signal signal : watched_signals()) metrics += '|' + metric_name(signal);
    const std::string expression = fmt::format(R"({{__name__=~"{}",instance={},resource=~"qp|"}}[{:.0f}s])", metrics,
                                               promql_string(instance), to_seconds(window.to - window.from));
    HostHistory history;
    std::optional<WallTime> failed_scrape;
    for (const TimeSeries& series : TRY(client_.query(expression, window.to))) {
      const auto& [time, value] = series.samples.back();
      if (series.label("__name__") != "up") {
        history.last_seen = std::max(history.last_seen, time);
        add_series(series, history.devices[series.label("device")]);
      } else if (value == 0) {
        failed_scrape = time;
      }
    }
    history.unreachable = failed_scrape && *failed_scrape > history.last_seen;
    return history.devices.empty() ? std::nullopt : std::optional(std::move(history));
  }

  PrometheusClient client_;
  std::map<std::string, std::string> host_of_instance_;
  /// The logs name a pod and the metrics name its node. They are matched by a GID that both give.
  std::map<std::string, std::string> node_of_pod_;
};

}  // namespace

Result<std::unique_ptr<EvidenceSource>> prometheus_evidence(std::string_view url) {
  return std::unique_ptr<EvidenceSource>(std::make_unique<PrometheusEvidence>(TRY(PrometheusClient::at(url))));
}

}  // namespace rdmatop::fleet
