#include "probes/checks/path_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "catalog/counter_table.hpp"
#include "catalog/next_steps.hpp"
#include "catalog/verbs_codes.hpp"
#include "os/log.hpp"
#include "probes/advice.hpp"
#include "probes/checks/checks.hpp"
#include "probes/checks/loss_test.hpp"
#include "probes/endpoint/ip_stack.hpp"
#include "probes/path/local_source.hpp"
#include "probes/path/subnets.hpp"

namespace rdmatop::probes {
namespace {

/// sysfs serves hw_counters from a cache that lasts 10 ms.
constexpr Duration kCounterCacheTime = 15ms;

bool ends_probe(const Fault& fault) {
  return fault.failure == ProbeFailure::PeerLost || fault.failure == ProbeFailure::Interrupted;
}

std::optional<Fault> problem_at_either(const PortInfo& from, const PortInfo& to) {
  std::optional<Fault> fault = from.problem ? from.problem : to.problem;
  if (fault) fault->at_far_end = !from.problem;
  return fault;
}

/// The faults that show without sending anything.
std::optional<Fault> check_ports_match(const PortInfo& from, const PortInfo& to) {
  if (std::optional<Fault> problem = problem_at_either(from, to)) return problem;
  if (from.link_layer != to.link_layer) {
    return Fault{ProbeFailure::LinkTypeMismatch, "comparing the ports",
                 fmt::format("this port is {} and the other {}, so they cannot reach each other",
                             name_of(from.link_layer), name_of(to.link_layer))};
  }
  if (from.link_layer != LinkLayer::Ethernet) return std::nullopt;
  if (from.gid && to.gid && from.gid->gid.is_ipv4() == to.gid->gid.is_ipv4() && from.gid->type == to.gid->type) {
    return std::nullopt;
  }
  const auto gid_text = [](const PortInfo& port) {
    return port.gid ? fmt::format("{} ({})", port.gid->gid.address(), name_of(port.gid->type)) : "none";
  };
  return Fault{.failure = ProbeFailure::GidUnusable,
               .step = "comparing the GIDs",
               .detail = fmt::format("the GIDs {} and {} differ in address family or RoCE version", gid_text(from),
                                     gid_text(to)),
               .at_far_end = from.gid && from.gid->gid.is_ipv4()};
}

bool shows_retransmission(const CounterChange& change) {
  const CounterSpec* spec = find_counter_spec("", CounterGroup::Hardware, change.name).spec;
  const std::optional<Signal> signal = spec != nullptr ? spec->signal : std::nullopt;
  return signal == Signal::Retransmits || signal == Signal::AckTimeouts || signal == Signal::SequenceNaks ||
         signal == Signal::ImpliedNaks;
}

/// The kernel sees only ARP: a NIC sends its RDMA packets past these checks.
std::optional<Fault> explain_by_local_source(const Path& path, Fault fault) {
  const PortInfo& asking = fault.at_far_end ? path.to : path.from;
  const PortInfo& asked = fault.at_far_end ? path.from : path.to;
  if (fault.failure != ProbeFailure::NoRoute || !read_source_checks(asking)) return std::nullopt;
  const std::optional<SourceChecks> checks = read_source_checks(asked);
  const std::optional<std::string> why = checks ? checks->why_dropped() : std::nullopt;
  if (!why || !has_unanswered_arp(asking, asked)) return std::nullopt;
  fault.failure = ProbeFailure::LocalSourceDropped;
  fault.detail = fmt::format(
      "{} failed: {} and {} are both on this host, and {}, so Linux drops the ARP request. This says nothing about the "
      "cables or the switches",
      fault.step, asking.gid->gid.address(), asked.gid->gid.address(), *why);
  return fault;
}

class PathRun {
 public:
  PathRun(const Path& path, const PathObserver& observer) : path_(path), observer_(observer) {}

  Checked<> run(Transport transport) {
    if (const std::optional<Fault> fault = check_ports_match(path_.from, path_.to)) {
      return report(transport, "port", {}, fault);
    }
    std::optional<Connection> connection(std::in_place, path_, transport);
    for (const Check& check : all_checks()) {
      const bool wanted =
          !check.stress || path_.options.stress || (path_.options.load && check.name == kBandwidthCheck);
      if (!check.applies_to(transport) || !wanted) continue;
      if (path_.stop.raised()) return interruption();
      observer_.starting(transport, check.name);
      CheckOutput output;
      const std::string subject =
          fmt::format("{} {}, {} to {}", name_of(transport), check.name, path_.from.label(), path_.to.label());
      if (is_logging()) log_call("check", subject, "started");
      const MonoTime started = mono_now();
      const Checked<> outcome = check.run(*connection, output);
      if (is_logging())
        log_call("check", subject, outcome ? "ok" : name_of(outcome.error().failure), mono_now() - started);
      const bool has_qps = &check != all_checks().data();
      if (outcome || (outcome.error().failure == ProbeFailure::NotSupported && has_qps)) {
        TRY(report(transport, check.name, std::move(output), outcome ? std::nullopt : std::optional(outcome.error())));
        continue;
      }
      observer_.investigating(outcome.error());
      const bool may_be_queued = connection->sent_large_message();
      connection.reset();
      return report(transport, check.name, std::move(output), investigate(outcome.error(), may_be_queued));
    }
    return Done{};
  }

 private:
  Checked<> report(Transport transport, std::string_view check, CheckOutput output, const std::optional<Fault>& fault) {
    if (path_.stop.raised()) return interruption();
    ProbeResult result = result_on(path_.from, path_.to, transport, check, fault);
    if (!fault) result.detail = std::move(output.detail);
    result.figures = std::move(output.figures);
    result.latency = std::move(output.latency);
    observer_.finished(std::move(result));
    if (fault && ends_probe(*fault)) return *fault;
    return Done{};
  }

  Fault investigate(const Fault& seen, bool may_be_queued) {
    if (may_be_loss(seen) && !loss_test_) loss_test_ = run_loss_test(path_, may_be_queued);
    Fault fault = seen;
    if (may_be_loss(seen) && *loss_test_) {
      fault = explain_loss(seen, loss_test_->value());
    } else if (may_be_loss(seen) &&
               (loss_test_->error().failure == ProbeFailure::NoRoute || ends_probe(loss_test_->error()))) {
      fault = seen.because(loss_test_->error().failure, "then " + loss_test_->error().detail);
      fault.at_far_end = loss_test_->error().at_far_end;
    }
    // The status's general meaning helps only where the loss test found nothing more exact.
    const StatusInfo* status = seen.completion_status != 0 ? find_status(seen.completion_status) : nullptr;
    if (status != nullptr && fault.failure == seen.failure && fault.failure != ProbeFailure::PartialLoss) {
      fault.detail += fmt::format(". {}", status->summary());
    }
    if (fault.failure != ProbeFailure::TotalLoss && fault.failure != ProbeFailure::NoRoute) return fault;
    const bool roce = path_.from.link_layer == LinkLayer::Ethernet;
    if (const std::optional<Fault> down = port_gone_down()) {
      fault = seen.because(ProbeFailure::PortDown, "since the probe began, " + down->detail);
      fault.at_far_end = down->at_far_end;
    } else if (roce && fault.failure == ProbeFailure::TotalLoss && !has_route(path_.from.gid->gid, path_.to.gid->gid)) {
      fault = seen.because(ProbeFailure::NoRoute, "the kernel has no route to " + path_.to.gid->gid.address());
      fault.at_far_end = false;
    } else if (const std::optional<Fault> dropped = explain_by_local_source(path_, fault)) {
      fault = *dropped;
    } else if (const std::optional<std::string> why = why_separate_subnets(path_.from, path_.to)) {
      fault = seen.because(ProbeFailure::NoRoute, "the ports are in different InfiniBand subnets: " + *why);
    } else if (roce && path_.from.gid->gid.is_link_local()) {
      fault = fault.because(ProbeFailure::GidUnusable,
                            fmt::format("GID {} is link-local, so routers do not forward its packets: choose the GID "
                                        "with the interface's IP address",
                                        path_.from.gid->index));
    }
    return fault;
  }

  std::optional<Fault> port_gone_down() const {
    const auto now = [&](Endpoint& end, const PortInfo& before) {
      heartbeat();
      const Checked<PortList> list = end.ask(ListPorts{});
      for (const PortInfo& port : list ? list->ports : std::vector<PortInfo>{}) {
        if (port.device == before.device && port.port == before.port && port.down()) return port;
      }
      return before;
    };
    return problem_at_either(now(path_.near, path_.from), now(path_.far, path_.to));
  }

  const Path& path_;
  const PathObserver& observer_;
  std::optional<Checked<LossTest>> loss_test_;
};

}  // namespace

ProbeResult result_on(const ProbePort& from, const ProbePort& to, Transport transport, std::string_view check,
                      const std::optional<Fault>& fault) {
  ProbeResult result{.transport = transport,
                     .check = std::string(check),
                     .device = from.device,
                     .port = from.port,
                     .peer_host = to.host,
                     .peer_device = to.device,
                     .peer_port = to.port};
  if (!fault) return result;
  const ProbePort& here = fault->at_far_end ? to : from;
  result.status = fault->failure == ProbeFailure::NotSupported ? ProbeStatus::Unsupported : ProbeStatus::Fail;
  result.cause = name_of(fault->failure);
  result.detail = from.label() == to.label() ? fault->detail : fmt::format("at {}, {}", here.label(), fault->detail);
  result.causes = causes_of(fault->failure, here, fault->at_far_end ? from : to, result.detail);
  result.next = next_steps(result.causes);
  result.step = fault->step;
  if (fault->errno_value != 0) result.errno_value = fault->errno_value;
  if (fault->completion_status != 0) {
    result.completion_status = fault->completion_status;
    result.vendor_error = fault->vendor_error;
  }
  return result;
}

Checked<> check_path(const Path& path, const PathObserver& observer) {
  PathRun run(path, observer);
  for (const Transport transport : path.options.transports) TRY(run.run(transport));
  return Done{};
}

std::optional<ProbeResult> find_hidden_loss(const Path& path, const std::vector<CounterChange>& changes) {
  const std::vector<Transport>& tested = path.options.transports;
  const auto sign = std::find_if(changes.begin(), changes.end(), shows_retransmission);
  const auto is_reliable = [](Transport transport) { return spec_of(transport).reliable; };
  if (sign == changes.end() || !std::all_of(tested.begin(), tested.end(), is_reliable)) return std::nullopt;
  const Checked<LossTest> loss_test = run_loss_test(path);
  if (!loss_test || !loss_test->full || loss_test->small.lost() + loss_test->full->lost() == 0) return std::nullopt;
  const Fault hidden{
      ProbeFailure::PartialLoss, "counting datagrams",
      fmt::format("every operation succeeded, but {} rose by {} on {}", sign->name, sign->increase, sign->port)};
  return result_on(path.from, path.to, tested.front(), "retransmits", explain_loss(hidden, loss_test.value()));
}

std::vector<CounterChange> CounterWatch::read() const {
  std::vector<CounterChange> values;
  const auto add = [&](Endpoint& end, const PortInfo& port) {
    heartbeat();
    const Checked<CounterList> list = end.ask(ReadCounters{port.device, static_cast<std::uint8_t>(port.port)});
    if (!list) return;
    for (const NamedCount& counter : list->counters) values.push_back({port.label(), counter.name, counter.value});
  };
  add(path_.near, path_.from);
  if (path_.to.label() != path_.from.label()) add(path_.far, path_.to);
  return values;
}

std::vector<CounterChange> CounterWatch::changes() const {
  if (before_.empty()) return {};
  std::this_thread::sleep_for(kCounterCacheTime);
  std::vector<CounterChange> risen;
  for (const CounterChange& now : read()) {
    const auto same = [&](const CounterChange& then) { return then.port == now.port && then.name == now.name; };
    const auto then = std::find_if(before_.begin(), before_.end(), same);
    if (then != before_.end() && now.increase > then->increase) {
      risen.push_back({now.port, now.name, now.increase - then->increase});
    }
  }
  return risen;
}

}  // namespace rdmatop::probes
