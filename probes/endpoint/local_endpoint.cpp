#include "probes/endpoint/local_endpoint.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>

#include "catalog/counter_table.hpp"
#include "catalog/drivers.hpp"
#include "os/files.hpp"
#include "probes/endpoint/timing.hpp"
#include "probes/endpoint/traffic.hpp"
#include "probes/endpoint/xrc_receiver.hpp"

namespace rdmatop::probes {
namespace {

template <class T>
Reply to_reply(Checked<T> checked) {
  if (checked) return *std::move(checked);
  return checked.error();
}

/// On mlx5 each file is a firmware command, so those without a signal are left alone.
bool is_worth_reading(std::string_view driver, CounterGroup group, std::string_view name) {
  if (driver.empty()) return true;
  const CounterSpec* spec = find_counter_spec(driver, group, name).spec;
  return spec != nullptr && spec->signal.has_value();
}

}  // namespace

/// All that exists between an Open and a Close. The receiving processes end before the domain that they share.
struct Agent::Bench {
  Bench(UniqueFd file, Rig::Setup setup, StopFlag stop)
      : xrcd_file(std::move(file)), rig(std::move(setup)), traffic(rig, stop), echoer(rig) {}

  Checked<> handle(const Introduce& request) { return rig.introduce(request); }
  Checked<> handle(const Move& request) { return rig.move(request.transition); }
  Checked<> handle(const Prepare& request) { return traffic.prepare(request.burst); }
  Checked<> handle(const Transmit& request) { return traffic.transmit(request.burst, request.target); }
  Checked<Count> handle(const Collect& request) { return traffic.collect(request.wait); }
  Checked<> handle(const Echo& request) { return echoer.start(request.count); }
  Checked<> handle(const ArmLimit& request) { return rig.arm_limit(request.limit); }
  Checked<Count> handle(const TakeLimitEvents& request) { return rig.take_limit_events(request.wait); }
  Checked<> handle(const OpenTarget& request) { return rig.open_target(request.qpn); }
  Checked<> handle(const JoinGroup& /*request*/) { return rig.join_group(); }

  /// Gives each process's buffer and SRQ.
  Checked<std::vector<Target>> start_receivers(const Open& request) {
    std::vector<Target> targets;
    while (receivers.size() < kXrcReceivers)
      receivers.push_back(TRY(start_xrc_receiver(xrcd_file.get(), rig.timeout())));
    for (const std::unique_ptr<End>& receiver : receivers) {
      const Opened opened = TRY(receiver->ask(request));
      targets.insert(targets.end(), opened.targets.begin(), opened.targets.end());
    }
    return targets;
  }

  UniqueFd xrcd_file;
  Rig rig;
  Traffic traffic;
  Echoer echoer;
  std::vector<std::unique_ptr<End>> receivers;
};

Agent::Agent(AgentOptions options) : options_(std::move(options)) {}
Agent::~Agent() = default;

bool Agent::pump() { return bench_ && bench_->echoer.step(); }
bool Agent::echoing() const { return bench_ && bench_->echoer.active(); }
Rig& Agent::rig() { return bench_->rig; }

Reply Agent::call(const Envelope& envelope) {
  if (envelope.process > 0) {
    // Only this end may say which port its processes open.
    const bool allowed = std::holds_alternative<Prepare>(envelope.request) ||
                         std::holds_alternative<Collect>(envelope.request) ||
                         std::holds_alternative<OpenTarget>(envelope.request);
    if (!allowed || !bench_ || envelope.process > bench_->receivers.size()) return bad_request("no such receiver");
    return bench_->receivers[envelope.process - 1]->call({0, envelope.request});
  }
  return std::visit(
      [this](const auto& request) -> Reply {
        if constexpr (requires(Bench& bench) { bench.handle(request); }) {
          return bench_ ? to_reply(bench_->handle(request)) : bad_request("nothing is open");
        } else {
          return to_reply(this->handle(request));
        }
      },
      envelope.request);
}

Checked<> Agent::check_port(const std::string& device, int port) const {
  const std::vector<std::string> known = verbs_device_names();
  if (options_.selection.admits(device, port) && std::find(known.begin(), known.end(), device) != known.end()) {
    return Done{};
  }
  return bad_request(fmt::format("{}:{} is gone, or was never on offer", device, port));
}

Checked<PortList> Agent::handle(const ListPorts& request) const {
  return PortList{list_ports(options_.selection, options_.gid_rule == GidRule{} ? request.rule : options_.gid_rule)};
}

Checked<CounterList> Agent::handle(const ReadCounters& request) const {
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
      if (const auto value = read_number(folder + name)) list.counters.push_back({std::move(name), *value});
    }
  }
  return list;
}

Checked<Opened> Agent::handle(const Open& request) {
  bench_.reset();
  TRY(check_port(request.device, request.port));
  const TransportSpec& spec = spec_of(request.transport);
  if (request.qps < spec.least_qps || request.qps > spec.most_qps ||
      std::chrono::milliseconds(request.timeout_ms) > kLongestTimeout) {
    return bad_request("too many QPs, or too long a timeout");
  }
  const bool receiver = options_.inherited_xrcd_file >= 0;
  const bool owns_domain = request.transport == Transport::Xrc && !receiver;
  // A domain is tied to an inode. This one has no name, so there is nothing to leave behind or for others to open.
  UniqueFd file(owns_domain ? ::memfd_create("rdmatop-xrcd", MFD_CLOEXEC) : -1);
  if (owns_domain && !file) return call_failed("memfd_create", errno);

  Rig::Setup setup{request, options_.sizes, receiver ? options_.inherited_xrcd_file : file.get(), receiver};
  auto bench = std::make_unique<Bench>(std::move(file), std::move(setup), options_.stop);
  Opened opened = TRY(bench->rig.create());
  if (owns_domain) opened.targets = TRY(bench->start_receivers(request));
  bench_ = std::move(bench);
  return opened;
}

Checked<> Agent::handle(const Close& request) {
  const std::unique_ptr<Bench> bench = std::move(bench_);
  if (!bench) return Done{};
  for (const std::unique_ptr<End>& receiver : bench->receivers) TRY(receiver->ask(request));
  return bench->rig.destroy();
}

}  // namespace rdmatop::probes
