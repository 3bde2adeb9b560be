#include "fleet/fleet_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "catalog/metrics.hpp"
#include "core/text.hpp"

namespace rdmatop::fleet {
namespace {

constexpr Signal kFaultSignals[] = {Signal::LinkDowns,      Signal::LinkRecoveries, Signal::IntegrityErrors,
                                    Signal::SymbolErrors,   Signal::RxErrors,       Signal::FecUncorrected,
                                    Signal::BadIcrc,        Signal::AckTimeouts,    Signal::SequenceNaks,
                                    Signal::RetriesExceeded};

std::string matcher_of(const FleetTargets& targets) {
  std::vector<std::string> instances;
  instances.reserve(targets.hosts.size());
  for (const auto& [target, host] : targets.hosts) instances.push_back(target.second);
  return instance_matcher(instances);
}

/// Of a result of recent_or_current().
bool is_current(const TimeSeries& series) { return series.value() > 1; }

void add_fleet_finding(const TimeSeries& series, FleetFindings& findings) {
  const auto id = from_name<FindingId>(series.label("id"));
  if (!id || series.value() <= 0) return;
  FleetFinding& finding = findings[*id];
  finding.severity =
      std::max(finding.severity, from_name<Severity>(series.label("severity")).value_or(Severity::Warning));
  finding.active = finding.active || is_current(series);
}

class FleetReader {
 public:
  FleetReader(PrometheusClient& client, FleetTargets targets)
      : client_(client), targets_(std::move(targets)), matcher_(matcher_of(targets_)) {}

  Result<Fleet> read() {
    ask_about_ports();
    ask_about_devices();
    ask_about_counters();
    ask_about_findings();
    TRY(take_answers());
    ask_for_details();
    TRY(take_answers());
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

  /// 2 for the series that are above 0, 1 for those that were earlier in the window, and else 0.
  std::string recent_or_current(const std::string& selector) const {
    return fmt::format("2 * sgn({} > 0) or sgn({})", selector, over_window("max_over_time", selector));
  }

  /// `labels` are those that are kept, beside the target's and the device.
  void for_hosts(std::string_view labels, const std::string& expression, OnHost take) {
    expressions_.push_back(fmt::format("max by (job, instance, device{}) ({})", labels, expression));
    takers_.push_back(std::move(take));
  }

  Status take_answers() {
    const auto answers = TRY(client_.query_all(std::exchange(expressions_, {}), targets_.fleet.at));
    for (std::size_t i = 0; i < answers.size(); ++i) {
      for (const TimeSeries& series : answers[i]) {
        const auto host = targets_.hosts.find(target_of(series));
        if (host != targets_.hosts.end()) takers_[i](series, targets_.fleet.hosts[host->second]);
      }
    }
    takers_.clear();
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

  void for_ports(std::string_view labels, const std::string& expression, const OnPort& take) {
    for_hosts(fmt::format(", port{}", labels), expression, [take](const TimeSeries& series, FleetHost& host) {
      if (host.answers() && !series.label("device").empty()) take(series, port_in(host, series));
    });
  }

  std::string inactive_ports() const {
    return fmt::format("{} < {}", now(Metric::PortState), static_cast<int>(PortState::Active));
  }

  void ask_about_ports() {
    for_ports(", role, link_layer", now(Metric::PortInfo), [](const TimeSeries& series, FleetPort& port) {
      port.role = from_name<PortRole>(series.label("role")).value_or(PortRole::Data);
      port.link_layer = from_name<LinkLayer>(series.label("link_layer")).value_or(LinkLayer::Unknown);
    });
    for_ports("", inactive_ports(), [](const TimeSeries& series, FleetPort& port) {
      port.inactive = static_cast<PortState>(std::clamp(series.value(), 0.0, 3.0));
    });
    for_ports("", now(Metric::PortRate),
              [](const TimeSeries& series, FleetPort& port) { port.link_bits_per_second = 8 * series.value(); });
    for_ports("", now(Metric::PortMtu), [](const TimeSeries& series, FleetPort& port) { port.mtu = series.value(); });
    // The members of a bond are often on two switches.
    for_ports(", switch, switch_port", now(Metric::FarEndInfo, R"(member="")"),
              [](const TimeSeries& series, FleetPort& port) {
                port.switch_name = series.label("switch");
                port.switch_port = series.label("switch_port");
              });
  }

  void ask_about_devices() {
    for_ports(", driver, board_id, firmware", now(Metric::DeviceInfo), [](const TimeSeries& series, FleetPort& port) {
      port.driver = series.label("driver");
      port.board = series.label("board_id");
      port.firmware = series.label("firmware");
    });
    for_ports(", state", now(Metric::AdaptiveRouting, R"(state=~"on|off")"),
              [](const TimeSeries& series, FleetPort& port) { port.adaptive_routing = series.label("state"); });
    for_hosts(", job_id", recent_or_current(now(Metric::JobQps, R"(job_id!="other")")),
              [](const TimeSeries& series, FleetHost& host) {
                host.jobs.insert(series.label("job_id"));
                if (!host.answers() || series.value() <= 0) return;
                FleetPort& port = port_in(host, series);
                port.jobs.insert(series.label("job_id"));
                port.holds_qps = port.holds_qps || is_current(series);
              });
  }

  void ask_for_increase(Signal signal, const std::string& expression) {
    for_ports("", expression, [signal](const TimeSeries& series, FleetPort& port) {
      port.increases[signal] = std::max(port.increase_of(signal), series.value());
    });
  }

  void ask_about_counters() {
    for_ports("", over_window("rate", now(metric_name(Signal::TxBytes))),
              [](const TimeSeries& series, FleetPort& port) {
                port.sent_bits_per_second = std::max(port.sent_bits_per_second.value_or(0), 8 * series.value());
              });
    // delta(), since increase() takes all of a count that follows a restart for new events.
    for (const Signal signal : kFaultSignals)
      ask_for_increase(signal, over_window("delta", now(metric_name(signal))) + " > 0");
    for_ports("", over_window("delta", now(Metric::FarEndErrors)) + " > 0",
              [](const TimeSeries& series, FleetPort& port) { port.far_end_errors = series.value(); });
  }

  void ask_about_findings() {
    for_hosts(", port, id, severity", recent_or_current(now(Metric::Finding, R"(severity!="info")")),
              [](const TimeSeries& series, FleetHost& host) {
                if (host.answers())
                  add_fleet_finding(series,
                                    series.label("device").empty() ? host.findings : port_in(host, series).findings);
              });
    const std::string hung = fmt::format("{} == 1 and ignoring (source) {} == 0", now(Metric::DeviceStale),
                                         now(Metric::SourceSuccess, R"(source="ports")"));
    for_ports("", hung, [](const TimeSeries& /*series*/, FleetPort& port) { port.hung = true; });
  }

  /// What is worth a pass over the fleet only if some port has the symptom.
  void ask_for_details() {
    const auto any_port = [&](auto has_symptom) {
      return std::ranges::any_of(targets_.fleet.hosts,
                                 [&](const FleetHost& host) { return std::ranges::any_of(host.ports, has_symptom); });
    };
    if (any_port([](const FleetPort& port) { return port.inactive.has_value(); })) {
      for_ports("", over_window("max_over_time", now(Metric::PortState)) + " and " + inactive_ports(),
                [](const TimeSeries& series, FleetPort& port) {
                  port.was_active = series.value() >= static_cast<int>(PortState::Active);
                });
    }
    if (any_port([](const FleetPort& port) { return !port.increases.empty(); }))
      ask_for_increase(Signal::TxPackets, over_window("increase", now(metric_name(Signal::TxPackets))));
    if (any_port([](const FleetPort& port) { return port.findings.contains(FindingId::PfcStorm); })) {
      for_ports("", over_window("rate", now(Metric::PortPause, R"(direction="tx")")) + " > 0",
                [](const TimeSeries& series, FleetPort& port) { port.pausing_share = series.value(); });
    }
  }

  PrometheusClient& client_;
  FleetTargets targets_;
  std::string matcher_;
  std::vector<std::string> expressions_;  ///< Asked, and not answered yet.
  std::vector<OnHost> takers_;            ///< Of their series.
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
