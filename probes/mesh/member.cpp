#include "probes/mesh/member.hpp"

#include <algorithm>
#include <bit>
#include <mutex>
#include <thread>

#include "core/address_book.hpp"
#include "os/log.hpp"
#include "os/worker.hpp"
#include "probes/mesh/path_test.hpp"
#include "probes/peer/listener.hpp"
#include "probes/protocol/remote_endpoint.hpp"

namespace rdmatop::probes {

struct MeshListener::State {
  explicit State(MeshOptions given) : options(std::move(given)) {}

  const MeshOptions options;
  std::mutex mutex;
  std::optional<std::uint32_t> leader;
  MeshPhase phase = MeshPhase::Joining;
  /// The last sign of a leader or of progress. Before the first, the time by which all hosts should have started.
  MonoTime last_sign = mono_now() + options.wait;
  bool has_led = false, has_had_leader = false;
};

namespace {

/// Hosts take their turns in groups that double, so that a dead rack is passed quickly, and few lead at once.
constexpr Duration kTurnLength = 3s;
/// Longer than a path's test, and than a listener waits for a silent leader.
constexpr Duration kMemberStuckTime = 2min;
constexpr Duration kWaitForBusyPeer = 3s, kPeerAnswerTime = 12s;

class MemberEndpoint final : public Endpoint {
 public:
  explicit MemberEndpoint(std::shared_ptr<MeshListener::State> state) : state_(std::move(state)) {}
  MemberEndpoint(const MemberEndpoint&) = delete;

  ~MemberEndpoint() override {
    const std::lock_guard lock(state_->mutex);
    if (!is_leader_ || state_->phase == MeshPhase::Over) return;
    state_->leader.reset();
    state_->phase = MeshPhase::Joining;
    state_->last_sign = mono_now();
  }

  Reply call(const Envelope& envelope) override {
    if (const auto* join = std::get_if<JoinMesh>(&envelope.request)) return handle(*join);
    if (!is_leader_) return bad_request("this member follows another leader");
    if (const auto* test = std::get_if<TestPaths>(&envelope.request)) return handle(*test);
    note_progress(std::get<ReportPhase>(envelope.request).phase);
    return Done{};
  }

 private:
  void note_progress(MeshPhase phase) {
    const std::lock_guard lock(state_->mutex);
    state_->phase = phase;
    state_->last_sign = mono_now();
  }

  MeshMember handle(const JoinMesh& request) {
    const std::lock_guard lock(state_->mutex);
    if (!state_->leader) {
      state_->leader = request.leader;
      state_->last_sign = mono_now();
      state_->has_had_leader |= request.leader != state_->options.allocation.own;
      is_leader_ = true;
    }
    const MeshOptions& options = state_->options;
    return {*state_->leader, state_->phase != MeshPhase::Joining, is_leader_, options.allocation.own_name,
            options.ports};
  }

  Reply handle(const TestPaths& request) {
    const MeshOptions& options = state_->options;
    const auto is_valid = [](const MeshPath& path) { return path.flows <= kMaxMeshFlows; };
    if (request.peer >= options.allocation.addresses.size() || !std::ranges::all_of(request.paths, is_valid))
      return bad_request("there is no such host, or too many flows");
    note_progress(MeshPhase::Testing);
    const StopFlag stop = options.endpoint.stop;
    Result<Channel> channel =
        connect_to_listener(options.allocation.addresses[request.peer], options.token, kWaitForBusyPeer, stop);
    if (!channel) return Fault{ProbeFailure::PeerUnreachable, "control connection", channel.error().message};
    RemoteEndpoint far(*std::move(channel), kPeerAnswerTime);
    LocalEndpoint near(options.endpoint);
    MeshResults tested;
    for (MeshPath path : request.paths) {
      path.from.host = options.allocation.own_name;
      path.to.host = options.allocation.entries[request.peer];
      tested.results.push_back(
          test_path({near, far, path.from, path.to, path.flows, options.checks, stop}, request.bandwidth));
      note_progress(MeshPhase::Testing);
    }
    return tested;
  }

  std::shared_ptr<MeshListener::State> state_;
  bool is_leader_ = false;  ///< The other end of this connection is.
};

}  // namespace

Result<MeshListener> MeshListener::start(const MeshOptions& options) {
  Address own = options.allocation.addresses[options.allocation.own];
  // A host's own name often resolves to a loopback address.
  if (!is_address(own.host)) own.host.clear();
  Result<ListeningSocket> opened = open_listening_socket(own);
  if (!opened)
    return opened.error().with_hint(
        "start one task on each host; if the port is taken, give another with --listen-port");
  const auto state = std::make_shared<State>(options);
  ListenerOptions listener{.token = options.token, .endpoint = options.endpoint, .log = [](const std::string& line) {
                             if (is_logging()) log_call("listener", line, "");
                           }};
  listener.endpoint.make_mesh_endpoint = [state] { return std::make_unique<MemberEndpoint>(state); };
  background_thread([listener, socket = std::make_shared<ListeningSocket>(*std::move(opened))] {
    serve_clients(listener, std::move(*socket));
  }).detach();
  return MeshListener(state);
}

bool MeshListener::has_had_leader() const {
  const std::lock_guard lock(state_->mutex);
  return state_->has_had_leader;
}

Result<bool> MeshListener::follow() const {
  const std::size_t own = state_->options.allocation.own;
  for (; !state_->options.endpoint.stop.raised(); std::this_thread::sleep_for(50ms)) {
    const std::lock_guard lock(state_->mutex);
    const Duration waited = mono_now() - state_->last_sign;
    if (state_->phase == MeshPhase::Over) return true;
    if (state_->leader && waited > kMemberStuckTime)
      return Error{"a verbs call has not returned: a driver or its firmware is stuck", "see dmesg"};
    const bool is_first_turn = own == 0 && !std::exchange(state_->has_led, true);
    if (!state_->leader && (is_first_turn || waited > kTurnLength * static_cast<int>(std::bit_width(own | 1))))
      return false;
  }
  return Error{"interrupted before the test was complete"};
}

}  // namespace rdmatop::probes
