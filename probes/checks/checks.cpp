#include "probes/checks/checks.hpp"

#include <fmt/format.h>

#include <array>

#include "core/units.hpp"

namespace rdmatop::probes {
namespace {

constexpr unsigned bit_of(Transport transport) { return 1U << static_cast<unsigned>(transport); }
constexpr unsigned kRc = bit_of(Transport::Rc), kUc = bit_of(Transport::Uc), kUd = bit_of(Transport::Ud),
                   kXrc = bit_of(Transport::Xrc), kSrq = bit_of(Transport::Srq);
constexpr unsigned kAny = kRc | kUc | kUd | kXrc | kSrq;
constexpr bool kStress = true;

std::string qps_at_each_end(const Connection& connection) {
  if (connection.transport() == Transport::Xrc) return "an INI and a TGT QP at each end";
  return count_of(connection.qps(), "QP") + " at each end";
}

Checked<> check_create(Connection& connection, CheckOutput& output) {
  TRY(connection.open());
  output.detail =
      qps_at_each_end(connection) + (connection.transport() == Transport::Srq ? ", of type RC, on one SRQ" : "");
  return Done{};
}

template <Transition kTransition>
Checked<> transition(Connection& connection, CheckOutput& output) {
  TRY(connection.modify_qps(kTransition));
  output.detail = fmt::format("ibv_query_qp finds every QP in {}", name_of(kTransition));
  if (kTransition == Transition::ToRtr && connection.ece()) {
    output.detail += fmt::format("; the ends agreed on ECE options {:#x}", connection.ece()->options);
    output.figures = {{"ece_options", connection.ece()->options}};
  }
  return Done{};
}

template <Operation kOperation, PathEnd kSender = PathEnd::Near>
Checked<> operation(Connection& connection, CheckOutput& output) {
  return check_operation(connection, output, kOperation, kSender);
}

Checked<> check_drain(Connection& connection, CheckOutput& output) {
  if (const Checked<> drained = connection.modify_qps(Transition::ToSqd); !drained) {
    const bool optional =
        drained.error().errno_value == EINVAL || drained.error().failure == ProbeFailure::NotSupported;
    return optional ? drained.error().because(ProbeFailure::NotSupported, "few devices have SQD") : drained;
  }
  TRY(connection.modify_qps(Transition::Resume));
  output.detail = "ibv_query_qp finds every QP in SQD, and then in RTS";
  return Done{};
}

Checked<> check_teardown(Connection& connection, CheckOutput& output) {
  TRY(connection.close());
  output.detail = connection.transport() == Transport::Xrc
                      ? "the receiving processes exited, then the TGT QP, the INI QP and the XRCD were destroyed"
                      : "every object was destroyed";
  return Done{};
}

constexpr auto kChecks = std::to_array<Check>({
    {"create", kAny, check_create},
    {"xrcd", kXrc, check_xrc_domain},
    {"to_init", kAny, transition<Transition::ToInit>},
    {"to_rtr", kAny, transition<Transition::ToRtr>},
    {"to_rts", kAny, transition<Transition::ToRts>},
    {"open_qp", kXrc, check_open_qp},
    {"srq_routing", kXrc, check_srq_routing},
    {"send", kRc | kUc | kUd | kXrc, operation<Operation::Send>},
    {"send_imm", kRc | kUc | kUd | kXrc, operation<Operation::SendImm>},
    {"write", kRc | kUc | kXrc, operation<Operation::Write>},
    {"write_imm", kRc | kUc | kXrc, operation<Operation::WriteImm>},
    {"read", kRc | kXrc, operation<Operation::Read>},
    {"compare_swap", kRc | kXrc, operation<Operation::CompareSwap>},
    {"fetch_add", kRc | kXrc, operation<Operation::FetchAdd>},
    {"send_back", kRc | kUc | kUd | kXrc, operation<Operation::Send, PathEnd::Far>},
    {"fan_out", kUd, check_fan_out},
    {"shared_receive", kSrq, check_shared_receive},
    {"limit_event", kSrq, check_limit_event},
    {"qp_count", kXrc, check_qp_count},
    {"latency", kRc | kUc | kUd, check_latency},
    {kBandwidthCheck, kRc, check_bandwidth, kStress},
    {"to_sqd", kRc, check_drain, kStress},
    {"multicast", kUd, check_multicast, kStress},
    {"rnr", kSrq, check_rnr, kStress},
    {"bad_srq_number", kXrc, check_bad_srq_number, kStress},
    {"to_error", kAny, transition<Transition::ToError>, kStress},
    {"to_reset", kAny, transition<Transition::ToReset>},
    {"teardown", kAny, check_teardown},
});

}  // namespace

std::span<const Check> all_checks() { return kChecks; }

}  // namespace rdmatop::probes
