#include "fleet/fleet_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "catalog/metrics.hpp"
#include "core/text.hpp"

namespace rdmatop::fleet {
namespace {

constexpr Signal kPhysicalSignals[] = {Signal::LinkDowns,    Signal::LinkRecoveries, Signal::IntegrityErrors,
                                       Signal::SymbolErrors, Signal::RxErrors,       Signal::FecUncorrected,
                                       Signal::BadIcrc};
constexpr Signal kRetransmitSignals[] = {Signal::AckTimeouts, Signal::SequenceNaks, Signal::RetriesExceeded};
/// Keeps a query's URL short enough for reverse proxies.
constexpr std::size_t kMaxMatcherBytes = 1000;

/// Saves Prometheus the work for the rest of the fleet, where few hosts are asked about.
std::string instance_matcher(const FleetTargets& targets) {
  std::vector<std::string> instances;
  instances.reserve(targets.hosts.size());
  for (const auto& [target, host] : targets.hosts) instances.push_back(promql_literal(target.second));
  const std::string matcher = "instance=~" + promql_string(join(instances, "|")) + ",";
  return matcher.size() <= kMaxMatcherBytes ? matcher : "";
}

/// Of a result of recent_or_current().
bool is_current(const TimeSeries& series) { return series.value() > 1; }

void add_fleet_finding(const TimeSeries& series, FleetFindings& findings) {
  const auto id = from_name<FindingId>(series.label("id"));
  if (!id) return;
  FleetFinding& finding = findings[*id];
  finding.severity =
      std::max(finding.severity, from_name<Severity>(series.label("severity")).value_or(Severity::Warning));
  finding.active = finding.active || is_current(series);
}

class FleetReader {
 public:
  FleetReader(PrometheusClient& client, FleetTargets targets)
      : client_(client), targets_(std::move(targets)), matcher_(instance_matcher(targets_)) {}

  Result<Fleet> read() {
    TRY(read_ports());
    TRY(read_devices());
    TRY(read_counters());
    TRY(read_findings());
    for (FleetHost& host : targets_.fleet.hosts) {
      std::ranges::sort(host.ports, [](const FleetPort& a, const FleetPort& b) {
        return a.device == b.device ? a.port < b.port : natural_less(a.device, b.device);
      });
    }
    return std::move(targets_.fleet);
  }

 private:
  using OnHost = std::function<void(const TimeSeries&, FleetHost&)>;
  using OnPort = std::function<void(const TimeSeries&, FleetPort&)>;

  std::string now(const std::string& metric, std::string_view matchers = "") const {
    return matcher_.empty() && matchers.empty() ? metric : fmt::format("{}{{{}{}}}", metric, matcher_, matchers);
  }
  std::string now(Metric metric, std::string_view matchers = "") const { return now(metric_name(metric), matchers); }
  std::string over_window(std::string_view function, const std::string& selector) const {
    return fmt::format("{}({}{})", function, selector, promql_range(targets_.fleet.window));
  }

  /// The series that were above 0 in the window: 2 for those that still are, and else 1.
  std::string recent_or_current(const std::string& selector) const {
    return fmt::format("2 * sgn({} > 0) or sgn({} > 0)", selector, over_window("max_over_time", selector));
  }

  /// `labels` are those that are kept, beside the target's and the device.
  Status for_hosts(std::string_view labels, const std::string& expression, const OnHost& take) {
    const std::string query = fmt::format("max by (job, instance, device{}) ({})", labels, expression);
    for (const TimeSeries& series : TRY(client_.query(query, targets_.fleet.at))) {
      const auto host = targets_.hosts.find(target_of(series));
      if (host != targets_.hosts.end()) take(series, targets_.fleet.hosts[host->second]);
    }
    return {};
  }

  static FleetPort& port_in(FleetHost& host, const TimeSeries& series) {
    const std::string device = series.label("device");
    const std::optional<std::uint64_t> number = parse_unsigned(series.label("port"));
    for (FleetPort& port : host.ports) {
      if (port.device == device && (!number || static_cast<std::uint64_t>(port.port) == *number)) return port;
    }
    return host.ports.emplace_back(FleetPort{device, static_cast<int>(number.value_or(1) & 0xffff)});
  }

  Status for_ports(std::string_view labels, const std::string& expression, const OnPort& take) {
    return for_hosts(fmt::format(", port{}", labels), expression, [&](const TimeSeries& series, FleetHost& host) {
      if (host.answers() && !series.label("device").empty()) take(series, port_in(host, series));
    });
  }

  Status read_ports() {
    TRY(for_ports(", role, link_layer", now(Metric::PortInfo), [](const TimeSeries& series, FleetPort& port) {
      port.role = from_name<PortRole>(series.label("role")).value_or(PortRole::Data);
      port.link_layer = from_name<LinkLayer>(series.label("link_layer")).value_or(LinkLayer::Unknown);
    }));
    const std::string inactive = fmt::format("{} < {}", now(Metric::PortState), static_cast<int>(PortState::Active));
    bool any_inactive = false;
    TRY(for_ports("", inactive, [&](const TimeSeries& series, FleetPort& port) {
      port.inactive = static_cast<PortState>(std::clamp(series.value(), 0.0, 3.0));
      any_inactive = true;
    }));
    if (any_inactive) {
      TRY(for_ports("", over_window("max_over_time", now(Metric::PortState)) + " and " + inactive,
                    [](const TimeSeries& series, FleetPort& port) {
                      port.was_active = series.value() >= static_cast<int>(PortState::Active);
                    }));
    }
    TRY(for_ports("", now(Metric::PortRate),
                  [](const TimeSeries& series, FleetPort& port) { port.link_bits_per_second = 8 * series.value(); }));
    TRY(for_ports("", now(Metric::PortMtu),
                  [](const TimeSeries& series, FleetPort& port) { port.mtu = series.value(); }));
    // The members of a bond are often on two switches.
    return for_ports(", switch, switch_port", now(Metric::FarEndInfo, R"(member="")"),
                     [](const TimeSeries& series, FleetPort& port) {
                       port.switch_name = series.label("switch");
                       port.switch_port = series.label("switch_port");
                     });
  }

  Status read_devices() {
    TRY(for_ports(", driver, board_id, firmware", now(Metric::DeviceInfo),
                  [](const TimeSeries& series, FleetPort& port) {
                    port.driver = series.label("driver");
                    port.board = series.label("board_id");
                    port.firmware = series.label("firmware");
                  }));
    TRY(for_ports(", state", now(Metric::AdaptiveRouting, R"(state=~"on|off")"),
                  [](const TimeSeries& series, FleetPort& port) { port.adaptive_routing = series.label("state"); }));
    const std::string hung = fmt::format("{} == 1 and ignoring (source) {} == 0", now(Metric::DeviceStale),
                                         now(Metric::SourceSuccess, R"(source="ports")"));
    TRY(for_ports("", hung, [](const TimeSeries& /*series*/, FleetPort& port) { port.hung = true; }));
    const std::string job_qps = now(Metric::JobQps, R"(job_id!="other")");
    return for_hosts(", job_id", recent_or_current(job_qps), [](const TimeSeries& series, FleetHost& host) {
      host.jobs.insert(series.label("job_id"));
      if (!host.answers()) return;
      FleetPort& port = port_in(host, series);
      port.jobs.insert(series.label("job_id"));
      port.holds_qps = port.holds_qps || is_current(series);
    });
  }

  /// delta(), since increase() takes all of a count that follows a restart for new events.
  Status read_increase(Signal signal, bool& any) {
    return for_ports("", over_window("delta", now(metric_name(signal))) + " > 0",
                     [&](const TimeSeries& series, FleetPort& port) {
                       port.increases[signal] = std::max(port.increase_of(signal), series.value());
                       any = true;
                     });
  }

  Status read_counters() {
    TRY(for_ports("", over_window("rate", now(metric_name(Signal::TxBytes))),
                  [](const TimeSeries& series, FleetPort& port) {
                    port.sent_bits_per_second = std::max(port.sent_bits_per_second.value_or(0), 8 * series.value());
                  }));
    bool any_physical = false, any_retransmit = false;
    for (const Signal signal : kPhysicalSignals) TRY(read_increase(signal, any_physical));
    for (const Signal signal : kRetransmitSignals) TRY(read_increase(signal, any_retransmit));
    if (any_retransmit) {
      TRY(for_ports("", over_window("increase", now(metric_name(Signal::TxPackets))),
                    [](const TimeSeries& series, FleetPort& port) {
                      port.increases[Signal::TxPackets] = std::max(port.increase_of(Signal::TxPackets), series.value());
                    }));
    }
    return for_ports("", over_window("delta", now(Metric::FarEndErrors)) + " > 0",
                     [](const TimeSeries& series, FleetPort& port) { port.far_end_errors = series.value(); });
  }

  Status read_findings() {
    const std::string findings = now(Metric::Finding, R"(severity!="info")");
    bool any_storm = false;
    TRY(for_hosts(", port, id, severity", recent_or_current(findings), [&](const TimeSeries& series, FleetHost& host) {
      if (!host.answers()) return;
      add_fleet_finding(series, series.label("device").empty() ? host.findings : port_in(host, series).findings);
      any_storm = any_storm || series.label("id") == name_of(FindingId::PfcStorm);
    }));
    if (!any_storm) return {};
    return for_ports("", over_window("rate", now(Metric::PortPause, R"(direction="tx")")) + " > 0",
                     [](const TimeSeries& series, FleetPort& port) { port.pausing_share = series.value(); });
  }

  PrometheusClient& client_;
  FleetTargets targets_;
  std::string matcher_;
};

}  // namespace

Result<Fleet> read_fleet(PrometheusClient client, const FleetRequest& request) {
  FleetTargets targets = TRY(find_targets(client, request));
  Fleet fleet = TRY(FleetReader(client, std::move(targets)).read());
  const auto has_job = [](const FleetHost& host) { return !host.jobs.empty(); };
  fleet.one_job = request.job || (!request.hosts.empty() && std::ranges::none_of(fleet.hosts, has_job));
  return fleet;
}

}  // namespace rdmatop::fleet
