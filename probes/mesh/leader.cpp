#include "probes/mesh/leader.hpp"

#include <sys/resource.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "core/address_book.hpp"
#include "probes/peer/client.hpp"
#include "probes/probe.hpp"
#include "probes/protocol/remote_endpoint.hpp"

namespace rdmatop::probes {
namespace {

constexpr Duration kPhaseInterval = 2s, kJoinPause = 200ms;
/// Longer than a member waits for its peer, and shorter than it waits for its leader.
constexpr Duration kMemberAnswerTime = 25s;
/// For a member to notice that its leader has died, or has given way.
constexpr Duration kTimeToLeaveLeader = 45s;

MeshNic as_mesh_nic(const MeshPort& port) {
  const PortInfo& info = port.info;
  return {.device = info.device,
          .port = info.port,
          .link_layer = info.link_layer,
          .mtu = info.mtu,
          .rate = info.software ? 0 : info.rate,
          .lid = info.lid,
          .gid = info.gid,
          .switch_name = port.switch_name,
          .switch_port = port.switch_port,
          .unused = info.unused,
          .problem = info.problem ? std::optional(info.problem->failure) : std::nullopt,
          .detail = info.problem ? info.problem->detail : ""};
}

}  // namespace

MeshLeader::MeshLeader(const MeshOptions& options)
    : options_(options), ports_(options.allocation.entries.size()), members_(ports_.size()) {
  for (const std::string& entry : options.allocation.entries) hosts_.push_back({entry});
  // The usual soft limit is 1,024.
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
}

void MeshLeader::lose(std::size_t host, const Fault& why) {
  members_[host].reset();
  hosts_[host].absence = ProbeFailure::PeerLost;
  hosts_[host].detail = why.detail;
}

void MeshLeader::tell_phase(std::size_t host) {
  if (!members_[host]) return;
  if (const Checked<> told = members_[host]->ask(ReportPhase{{}, phase_}); !told) lose(host, told.error());
}

void MeshLeader::on_every_host(const std::function<void(std::size_t)>& task) {
  std::mutex mutex;
  std::condition_variable all_done;
  std::size_t working = hosts_.size();
  const auto count_done = [&](std::size_t done) {
    const std::lock_guard lock(mutex);
    working -= done;
    if (working == 0) all_done.notify_all();
  };
  const auto are_all_done = [&] {
    std::unique_lock lock(mutex);
    return all_done.wait_for(lock, kPhaseInterval, [&] { return working == 0; });
  };
  std::vector<std::jthread> threads;
  try {
    while (threads.size() < hosts_.size()) {
      threads.emplace_back([&, host = threads.size()] {
        task(host);
        count_done(1);
        while (members_[host] && !are_all_done()) tell_phase(host);
      });
    }
  } catch (const std::system_error&) {
    count_done(hosts_.size() - threads.size());
    throw;
  }
}

void MeshLeader::join(std::size_t host, MonoTime deadline, bool has_had_leader, std::atomic<Standing>& standing) {
  const MeshAllocation& allocation = options_.allocation;
  const StopFlag stop = options_.endpoint.stop;
  MeshHost& joining = hosts_[host];
  MonoTime end = deadline;
  const auto try_to_join = [&]() -> Status {
    auto member = std::make_unique<RemoteEndpoint>(
        TRY(connect_to_listener(allocation.addresses[host], options_.token, {}, stop)), kMemberAnswerTime);
    const Checked<MeshMember> answer = member->ask(JoinMesh{{}, static_cast<std::uint32_t>(allocation.own)});
    if (!answer) return Error{answer.error().detail};
    if (!answer->joined) {
      if (answer->begun && !has_had_leader) standing = Standing::TooLate;
      if (!answer->begun && answer->leader < allocation.own) standing = Standing::GaveWay;
      end = deadline + kTimeToLeaveLeader;
      return Error{"it follows another leader"};
    }
    joining = {is_plain_name(answer->name) ? answer->name : allocation.entries[host]};
    ports_[host] = answer->ports;
    for (const MeshPort& port : answer->ports) joining.nics.push_back(as_mesh_nic(port));
    members_[host] = std::move(member);
    return {};
  };
  // In Kubernetes a host's name resolves only once its pod runs, so every failure is tried again.
  for (Status joined = try_to_join(); !joined; joined = try_to_join()) {
    joining.absence = failure_of(joined.error()).value_or(ProbeFailure::PeerRefused);
    joining.detail = joined.error().message;
    if (mono_now() >= end || standing != Standing::Leads || stop.raised()) return;
    std::this_thread::sleep_for(kJoinPause);
  }
}

MeshLeader::Standing MeshLeader::gather(MonoTime deadline, bool has_had_leader) {
  std::atomic<Standing> standing = Standing::Leads;
  on_every_host([&](std::size_t host) { join(host, deadline, has_had_leader, standing); });
  if (standing == Standing::Leads) phase_ = MeshPhase::Testing;
  return standing;
}

void MeshLeader::test_paths(std::size_t host, const std::vector<PathTest*>& tests) {
  TestPaths request{{}, static_cast<std::uint32_t>(tests.front()->to.host), {}, options_.bandwidth};
  for (const PathTest* test : tests)
    request.paths.push_back({ports_[host][test->from.nic].info, ports_[test->to.host][test->to.nic].info, test->flows});
  Checked<MeshResults> answer = members_[host]->ask(request);
  if (answer && answer->results.size() != tests.size()) answer = bad_request("the results are not of these paths");
  if (!answer && answer.error().failure != ProbeFailure::PeerUnreachable) lose(host, answer.error());
  for (std::size_t i = 0; i < tests.size(); ++i) {
    const MeshResult result = answer ? answer->results[i] : MeshResult{.fault = answer.error()};
    tests[i]->counts = result.counts;
    if (!result.fault) continue;
    tests[i]->failure = result.fault->failure;
    tests[i]->detail = result.fault->detail;
    tests[i]->at_far_end = result.at_far_end;
  }
}

void MeshLeader::run_round(std::vector<PathTest>& tests, std::vector<MeshHost>& hosts) {
  std::vector<std::vector<PathTest*>> by_host(hosts_.size());
  for (PathTest& test : tests) by_host[test.from.host].push_back(&test);
  on_every_host([&](std::size_t host) { by_host[host].empty() ? tell_phase(host) : test_paths(host, by_host[host]); });
  // A host that died while it was only being tested shows here.
  on_every_host([&](std::size_t host) { tell_phase(host); });
  hosts = hosts_;
}

void MeshLeader::finish() {
  phase_ = MeshPhase::Over;
  on_every_host([&](std::size_t host) {
    tell_phase(host);
    members_[host].reset();
  });
}

}  // namespace rdmatop::probes
