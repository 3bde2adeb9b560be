#include "probes/endpoint/local_endpoint.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>

#include "catalog/counter_table.hpp"
#include "catalog/drivers.hpp"
#include "os/files.hpp"
#include "probes/endpoint/flow_counter.hpp"
#include "probes/endpoint/poll_timer.hpp"
#include "probes/endpoint/timing.hpp"
#include "probes/endpoint/traffic.hpp"
#include "probes/endpoint/xrc_receiver.hpp"
#include "probes/heartbeat.hpp"
#include "probes/protocol/codec.hpp"

namespace rdmatop::probes {
namespace {

/// A fraction of the shortest time that anyone waits for an answer.
constexpr Duration kProgressInterval = 250ms;

template <class T>
Reply to_reply(Checked<T> checked) {
  if (checked) return *std::move(checked);
  return checked.error();
}

/// On mlx5 each file is a firmware command, so only counters that have a signal are read.
bool is_worth_reading(std::string_view driver, CounterGroup group, std::string_view name) {
  if (driver.empty()) return true;
  const CounterSpec* spec = find_counter_spec(driver, group, name).spec;
  return spec != nullptr && spec->signal.has_value();
}

}  // namespace

/// The state between an Open and a Close. The receiving processes exit before the XRCD that they share is closed.
struct LocalEndpoint::Session {
  Session(UniqueFd file, VerbsResources::Setup setup, StopFlag stop)
      : xrcd_file(std::move(file)),
        resources(std::move(setup)),
        traffic(resources, stop),
        echoer(resources),
        flows(resources, stop) {}

  Checked<> handle(const SetRemote& request) { return resources.set_remote(request); }
  Checked<> handle(const ModifyQp& request) { return resources.modify_qps(request.transition); }
  Checked<Ece> handle(const QueryEce& /*request*/) { return resources.query_ece(); }
  Checked<> handle(const SetEce& request) { return resources.set_ece(request.ece); }
  Checked<> handle(const Prepare& request) { return traffic.prepare(request.burst); }
  Checked<> handle(const Transmit& request) { return traffic.transmit(request.burst, request.target); }
  Checked<Count> handle(const Collect& request) { return traffic.collect(request.wait); }
  Checked<FlowCounts> handle(const CountFlows& request) { return flows.count(request.wait); }
  Checked<> handle(const SendFlows& request) { return flows.send(request.full_size); }
  Checked<> handle(const Echo& request) { return echoer.start(request.count); }
  Checked<> handle(const ArmLimit& request) { return resources.arm_limit(request.limit); }
  Checked<Count> handle(const TakeLimitEvents& request) { return resources.take_limit_events(request.wait); }
  Checked<> handle(const OpenTarget& request) { return resources.open_target(request.qpn); }
  Checked<> handle(const JoinGroup& /*request*/) { return resources.join_group(); }

  /// Returns each process's buffer and SRQ.
  Checked<std::vector<Target>> start_receivers(const Open& request) {
    std::vector<Target> targets;
    while (receivers.size() < kXrcReceivers)
      receivers.push_back(TRY(start_xrc_receiver(xrcd_file.get(), resources.timeout())));
    for (const std::unique_ptr<Endpoint>& receiver : receivers) {
      const Opened opened = TRY(receiver->ask(request));
      targets.insert(targets.end(), opened.targets.begin(), opened.targets.end());
    }
    return targets;
  }

  UniqueFd xrcd_file;
  VerbsResources resources;
  Traffic traffic;
  Echoer echoer;
  FlowCounter flows;
  std::vector<std::unique_ptr<Endpoint>> receivers;
};

LocalEndpoint::LocalEndpoint(EndpointOptions options) : options_(std::move(options)) {}
LocalEndpoint::~LocalEndpoint() = default;

bool LocalEndpoint::pump() { return session_ && session_->echoer.step(); }
VerbsResources& LocalEndpoint::resources() { return session_->resources; }

Reply LocalEndpoint::call(const Envelope& envelope) {
  if (envelope.process > 0) {
    // Only this end may say which port its processes open.
    const bool allowed = std::holds_alternative<Prepare>(envelope.request) ||
                         std::holds_alternative<Collect>(envelope.request) ||
                         std::holds_alternative<OpenTarget>(envelope.request);
    if (!allowed || !session_ || envelope.process > session_->receivers.size()) return bad_request("no such receiver");
    return session_->receivers[envelope.process - 1]->call({.request = envelope.request});
  }
  return std::visit(
      [&]<class Asked>(const Asked& request) -> Reply {
        if constexpr (std::is_base_of_v<MeshRequest, Asked>) {
          if (!mesh_ && options_.make_mesh_endpoint) mesh_ = options_.make_mesh_endpoint();
          return mesh_ ? mesh_->call(envelope) : bad_request("this is no member of 'rdmatop probe mesh'");
        } else if constexpr (requires(Session& session) { session.handle(request); }) {
          return session_ ? to_reply(session_->handle(request)) : bad_request("nothing is open");
        } else {
          return to_reply(this->handle(request));
        }
      },
      envelope.request);
}

/// Polls the socket only now and then: a system call in every round would add to the measured latency.
void LocalEndpoint::echo_until_request(const Channel& channel, Duration idle) {
  constexpr unsigned kPollsPerSocketCheck = 256;
  PollTimer timer(idle, kPingSpin);
  for (unsigned empty_polls = 1; session_ && session_->echoer.active(); ++empty_polls) {
    if (pump()) {
      timer.restart();
      empty_polls = 0;
    } else if (!timer.keep_waiting() || (empty_polls % kPollsPerSocketCheck == 0 && channel.readable())) {
      return;
    }
  }
}

Status LocalEndpoint::serve_request(Channel& channel, Duration idle) {
  const MonoTime deadline = mono_now() + idle;
  echo_until_request(channel, idle);
  const std::string frame = TRY(channel.read_frame(deadline));
  const Result<Envelope> envelope = decode_envelope(frame);
  if (!envelope && envelope.error().errno_value != EOPNOTSUPP) return envelope.error().within("invalid request");
  Status sent;
  MonoTime last_sent = mono_now();
  const HeartbeatScope working([&] {
    if (!sent || !envelope || !envelope->wants_progress || mono_now() - last_sent < kProgressInterval) return;
    sent = channel.write_frame(encode(Reply(Working{})), mono_now() + idle);
    last_sent = mono_now();
  });
  const Reply reply =
      envelope ? call(*envelope) : Fault{ProbeFailure::NotSupported, "request", envelope.error().message};
  TRY(sent);
  return channel.write_frame(encode(reply), mono_now() + idle);
}

Checked<> LocalEndpoint::check_port(const std::string& device, int port) const {
  const std::vector<std::string> known = verbs_device_names();
  if (options_.selection.admits(device, port) && std::find(known.begin(), known.end(), device) != known.end()) {
    return Done{};
  }
  return bad_request(fmt::format("{}:{} is not offered, or no longer exists", device, port));
}

Checked<PortList> LocalEndpoint::handle(const ListPorts& request) const {
  return PortList{list_ports(options_.selection, options_.gid_rule == GidRule{} ? request.rule : options_.gid_rule)};
}

Checked<CounterList> LocalEndpoint::handle(const ReadCounters& request) const {
  TRY(check_port(request.device, request.port));
  const auto folder_of = [&](CounterGroup group) {
    return fmt::format("/sys/class/infiniband/{}/ports/{}/{}/", request.device, request.port, name_of(group));
  };
  const std::string_view driver = driver_by_counters(list_directory(folder_of(CounterGroup::Hardware)).value_or({}));
  CounterList list;
  for (const CounterGroup group : {CounterGroup::Port, CounterGroup::Hardware}) {
    const std::string folder = folder_of(group);
    for (std::string& name : list_directory(folder).value_or({})) {
      if (!is_worth_reading(driver, group, name)) continue;
      heartbeat();
      if (const auto value = read_number(folder + name)) list.counters.push_back({std::move(name), *value});
    }
  }
  return list;
}

Checked<Opened> LocalEndpoint::handle(const Open& request) {
  session_.reset();
  TRY(check_port(request.device, request.port));
  const TransportSpec& spec = spec_of(request.transport);
  if (request.qps < spec.min_qps || request.qps > spec.max_qps ||
      std::chrono::milliseconds(request.timeout_ms) > kMaxTimeout) {
    return bad_request("too many QPs, or the timeout is too long");
  }
  const bool receiver = options_.inherited_xrcd_file >= 0;
  const bool owns_domain = request.transport == Transport::Xrc && !receiver;
  // An XRCD is tied to an inode. This one has no name, so no file is left behind and no other program can open it.
  UniqueFd file(owns_domain ? ::memfd_create("rdmatop-xrcd", MFD_CLOEXEC) : -1);
  if (owns_domain && !file) return call_failed("memfd_create", errno);

  VerbsResources::Setup setup{request, options_.sizes, receiver ? options_.inherited_xrcd_file : file.get(), receiver};
  auto session = std::make_unique<Session>(std::move(file), std::move(setup), options_.stop);
  Opened opened = TRY(session->resources.create());
  if (owns_domain) opened.targets = TRY(session->start_receivers(request));
  session_ = std::move(session);
  return opened;
}

Checked<> LocalEndpoint::handle(const Close& request) {
  const std::unique_ptr<Session> session = std::move(session_);
  if (!session) return Done{};
  for (const std::unique_ptr<Endpoint>& receiver : session->receivers) TRY(receiver->ask(request));
  session->receivers.clear();
  return session->resources.destroy();
}

}  // namespace rdmatop::probes
