#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "core/mesh.hpp"
#include "probes/path/ports.hpp"
#include "probes/transports.hpp"

/// What the checks ask of one end of a path, whether that is in this process, in a child or on another host.
/// `fields` pairs each member with its name on the wire. Other versions rely on those names and on the defaults.
namespace rdmatop::probes {

inline constexpr std::uint32_t kMaxMessagesAtOnce = 32;
inline constexpr std::uint32_t kMaxRoundTrips = 100'000;
inline constexpr std::uint8_t kXrcReceivers = 2;
inline constexpr Duration kMaxTimeout = 20s;

/// Which QP sends to which: each to its partner, the first to all in turn, or the first to a group of all.
enum class SendPattern { Pairs, FanOut, Multicast };
constexpr auto enum_names(SendPattern) { return names("pairs", "fan_out", "multicast"); }

/// Messages of one kind and size, with content derived from the seed. They use the QPs in turn.
struct Burst {
  Operation operation = Operation::Send;
  std::uint32_t size = 0;
  std::uint32_t count = 0;
  std::uint32_t first_qp = 0;
  std::uint32_t seed = 0;
  SendPattern pattern = SendPattern::Pairs;

  static auto fields(auto& b) {
    return std::tie("operation", b.operation, "size", b.size, "count", b.count, "first_qp", b.first_qp, "seed", b.seed,
                    "pattern", b.pattern);
  }
};

/// A scratch buffer and, in XRC, the SRQ of the process that has it.
struct Target {
  std::uint64_t address = 0;
  std::uint32_t key = 0;
  std::uint32_t srq_number = 0;
  std::uint32_t pid = 0;

  static auto fields(auto& t) {
    return std::tie("address", t.address, "key", t.key, "srq_number", t.srq_number, "pid", t.pid);
  }
};

struct PortList {
  std::vector<PortInfo> ports;
  static auto fields(auto& l) { return std::tie("ports", l.ports); }
};

struct NamedCount {
  std::string name;
  std::uint64_t value = 0;
  static auto fields(auto& c) { return std::tie("name", c.name, "value", c.value); }
};

struct CounterList {
  std::vector<NamedCount> counters;
  static auto fields(auto& l) { return std::tie("counters", l.counters); }
};

struct Opened {
  std::vector<std::uint32_t> senders, receivers;  ///< QP numbers.
  std::uint32_t psn = 0;
  std::vector<Target> targets;
  static auto fields(auto& o) {
    return std::tie("senders", o.senders, "receivers", o.receivers, "psn", o.psn, "targets", o.targets);
  }
};

struct Count {
  std::uint32_t value = 0;
  std::uint32_t qpn = 0;  ///< The QP that the last receive completion named, or 0.
  static auto fields(auto& c) { return std::tie("value", c.value, "qpn", c.qpn); }
};

/// Enhanced connection establishment: the vendor's options, such as selective repeat, on which two RC QPs agree.
struct Ece {
  std::uint32_t vendor = 0;
  std::uint32_t options = 0;
  static auto fields(auto& e) { return std::tie("vendor", e.vendor, "options", e.options); }
};

/// Comes before the answer to a request that is slow, for as long as its verbs calls keep returning.
struct Working : Done {};

struct ListPorts {
  using Answer = PortList;
  GidRule rule;
  static auto fields(auto& r) { return std::tie("rule", r.rule); }
};

struct ReadCounters {
  using Answer = CounterList;
  std::string device;
  std::uint8_t port = 1;
  static auto fields(auto& r) { return std::tie("device", r.device, "port", r.port); }
};

/// Creates one transport's objects, and destroys any earlier ones.
struct Open {
  using Answer = Opened;
  std::string device;
  std::uint8_t port = 1;
  std::uint8_t gid_index = 0;
  ServiceClass service;
  Transport transport = Transport::Rc;
  std::uint32_t qps = 1;
  bool atomics = false;
  std::uint32_t timeout_ms = 0;
  bool long_ack_timeout = false;
  static auto fields(auto& r) {
    return std::tie("device", r.device, "port", r.port, "gid_index", r.gid_index, "service", r.service, "transport",
                    r.transport, "qps", r.qps, "atomics", r.atomics, "timeout_ms", r.timeout_ms, "long_ack_timeout",
                    r.long_ack_timeout);
  }
};

/// Says where the other end is.
struct SetRemote {
  using Answer = Done;
  std::uint16_t lid = 0;
  std::optional<Gid> gid;  ///< Unset where the LID alone is the address.
  std::uint32_t mtu = 0;
  bool flow_labels = false;
  Opened remote;
  std::uint32_t first_flow = 0;  ///< The number of the first QP's flow label.
  static auto fields(auto& r) {
    return std::tie("lid", r.lid, "gid", r.gid, "mtu", r.mtu, "flow_labels", r.flow_labels, "remote", r.remote,
                    "first_flow", r.first_flow);
  }
};

enum class Transition { ToInit, ToRtr, ToRts, ToSqd, Resume, ToError, ToReset };
constexpr auto enum_names(Transition) { return names("INIT", "RTR", "RTS", "SQD", "SQD_TO_RTS", "ERR", "RESET"); }

/// Moves every QP, and confirms the state with ibv_query_qp.
struct ModifyQp {
  using Answer = Done;
  Transition transition = Transition::ToInit;
  static auto fields(auto& r) { return std::tie("transition", r.transition); }
};

/// What the QPs offer; in RTR, what they accepted.
struct QueryEce : Done {
  using Answer = Ece;
};

/// Gives every QP the other end's options, for its next transition.
struct SetEce {
  using Answer = Done;
  Ece ece;
  static auto fields(auto& r) { return std::tie("ece", r.ece); }
};

/// Prepares the buffer and posts the receives for a burst from the other end.
struct Prepare {
  using Answer = Done;
  Burst burst;
  static auto fields(auto& r) { return std::tie("burst", r.burst); }
};

/// Posts a burst and waits for its completions.
struct Transmit {
  using Answer = Done;
  Burst burst;
  Target target;
  static auto fields(auto& r) { return std::tie("burst", r.burst, "target", r.target); }
};

/// Counts the messages of the prepared burst that have arrived intact.
struct Collect {
  using Answer = Count;
  bool wait = true;
  static auto fields(auto& r) { return std::tie("wait", r.wait); }
};

/// After answering, sends back the next `count` messages.
struct Echo {
  using Answer = Done;
  std::uint32_t count = 0;
  static auto fields(auto& r) { return std::tie("count", r.count); }
};

struct ArmLimit {
  using Answer = Done;
  std::uint32_t limit = 0;
  static auto fields(auto& r) { return std::tie("limit", r.limit); }
};

/// Counts the SRQ limit events since the last such request.
struct TakeLimitEvents {
  using Answer = Count;
  bool wait = true;
  static auto fields(auto& r) { return std::tie("wait", r.wait); }
};

/// Takes a handle on another process's XRC TGT QP, and confirms that it is ready to receive.
struct OpenTarget {
  using Answer = Done;
  std::uint32_t qpn = 0;
  static auto fields(auto& r) { return std::tie("qpn", r.qpn); }
};

struct JoinGroup : Done {
  using Answer = Done;
};

/// Destroys everything in order, and reports the first call that fails.
struct Close : Done {
  using Answer = Done;
};

/// The datagrams that have arrived on each QP since it was opened.
struct FlowCounts {
  std::vector<std::uint32_t> small, full;
  static auto fields(auto& c) { return std::tie("small", c.small, "full", c.full); }
};

/// The first one posts the receives. With `wait`, it answers when all have arrived or no more come.
struct CountFlows {
  using Answer = FlowCounts;
  bool wait = false;
  static auto fields(auto& r) { return std::tie("wait", r.wait); }
};

/// Sends a flow's datagrams from every QP to its partner.
struct SendFlows {
  using Answer = Done;
  std::uint32_t full_size = 0;
  static auto fields(auto& r) { return std::tie("full_size", r.full_size); }
};

/// Only a member of `probe mesh` answers these. Hosts go by their position in the list that all members were given.
struct MeshRequest {};

struct MeshPort {
  PortInfo info;
  std::string switch_name, switch_port;
  static auto fields(auto& p) {
    return std::tie("info", p.info, "switch", p.switch_name, "switch_port", p.switch_port);
  }
};

struct MeshMember {
  std::uint32_t leader = 0;
  bool begun = false;
  bool joined = false;  ///< It follows the asker, and not another leader.
  std::string name;
  std::vector<MeshPort> ports;
  static auto fields(auto& m) {
    return std::tie("leader", m.leader, "begun", m.begun, "joined", m.joined, "name", m.name, "ports", m.ports);
  }
};

/// Makes the asker the member's leader for as long as the connection lasts, unless it has one.
struct JoinMesh : MeshRequest {
  using Answer = MeshMember;
  std::uint32_t leader = 0;
  static auto fields(auto& r) { return std::tie("leader", r.leader); }
};

enum class MeshPhase { Joining, Testing, Over };
constexpr auto enum_names(MeshPhase) { return names("joining", "testing", "over"); }

/// Sent every few seconds, so that each side knows that the other is alive.
struct ReportPhase : MeshRequest {
  using Answer = Done;
  MeshPhase phase = MeshPhase::Joining;
  static auto fields(auto& r) { return std::tie("phase", r.phase); }
};

struct MeshPath {
  PortInfo from, to;
  std::uint32_t flows = 0;
  static auto fields(auto& p) { return std::tie("from", p.from, "to", p.to, "flows", p.flows); }
};

struct MeshResult {
  PathCounts counts;
  std::optional<Fault> fault;
  bool at_far_end = false;
  static auto fields(auto& r) { return std::tie("counts", r.counts, "fault", r.fault, "at_far_end", r.at_far_end); }
};

struct MeshResults {
  std::vector<MeshResult> results;
  static auto fields(auto& r) { return std::tie("results", r.results); }
};

/// Has the member test paths to another.
struct TestPaths : MeshRequest {
  using Answer = MeshResults;
  std::uint32_t peer = 0;
  std::vector<MeshPath> paths;
  bool bandwidth = false;
  static auto fields(auto& r) { return std::tie("peer", r.peer, "paths", r.paths, "bandwidth", r.bandwidth); }
};

using Request = std::variant<ListPorts, ReadCounters, Open, SetRemote, ModifyQp, Prepare, Transmit, Collect, Echo,
                             ArmLimit, TakeLimitEvents, OpenTarget, JoinGroup, Close, QueryEce, SetEce, CountFlows,
                             SendFlows, JoinMesh, ReportPhase, TestPaths>;
inline constexpr auto kRequestNames =
    names("list_ports", "read_counters", "open", "set_remote", "modify_qp", "prepare", "transmit", "collect", "echo",
          "arm_limit", "take_limit_events", "open_target", "join_group", "close", "query_ece", "set_ece", "count_flows",
          "send_flows", "join_mesh", "report_phase", "test_paths");
using Reply =
    std::variant<Fault, Done, PortList, CounterList, Opened, Count, Ece, Working, FlowCounts, MeshMember, MeshResults>;
inline constexpr auto kReplyNames = names("fault", "done", "ports", "counters", "opened", "count", "ece", "working",
                                          "flow_counts", "mesh_member", "mesh_results");
static_assert(kRequestNames.size() == std::variant_size_v<Request> && kReplyNames.size() == std::variant_size_v<Reply>);

struct Envelope {
  std::uint8_t process = 0;  ///< 0 is the end itself; from 1, its XRC receiving processes.
  Request request;
  bool wants_progress = false;  ///< The asker understands Working.
  static auto fields(auto& e) { return std::tie("process", e.process, "wants_progress", e.wants_progress); }
};

}  // namespace rdmatop::probes
