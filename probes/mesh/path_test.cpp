#include "probes/mesh/path_test.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/units.hpp"
#include "probes/checks/checks.hpp"

namespace rdmatop::probes {
namespace {

static_assert(kFlowsAtOnce <= kMaxQps);

std::uint32_t datagrams_in(const FlowCounts& counts) {
  return std::reduce(counts.small.begin(), counts.small.end()) + std::reduce(counts.full.begin(), counts.full.end());
}

Fault blocked_path(ProbeFailure failure, const Path& path, PathEnd sender, std::string_view what) {
  const PortInfo& from = sender == PathEnd::Near ? path.from : path.to;
  const PortInfo& to = sender == PathEnd::Near ? path.to : path.from;
  return {failure, "counting datagrams", fmt::format("{} from {} to {}", what, from.label(), to.label())};
}

Checked<> add_arrivals(Connection& connection, PathEnd sender, PathCounts& total) {
  constexpr std::uint32_t kSent = kFlowsAtOnce * kDatagramsInFlow;
  const Path& path = connection.path();
  const FlowCounts counts = TRY(connection.ask(opposite(sender), CountFlows{}));
  if (counts.small.size() != kFlowsAtOnce || counts.full.size() != kFlowsAtOnce)
    return bad_request("the counts are not of these QPs");
  total.flows += kFlowsAtOnce;
  total.sent += kSent;
  total.lost += kSent - std::min(kSent, datagrams_in(counts));
  std::uint32_t dead = 0, small_only = 0;
  for (std::uint32_t flow = 0; flow < kFlowsAtOnce; ++flow) {
    dead += counts.small[flow] + counts.full[flow] == 0 ? 1 : 0;
    small_only += counts.small[flow] >= kSmallDatagramsInFlow - 2 && counts.full[flow] == 0 ? 1 : 0;
  }
  total.dead_flows += dead;
  total.small_only_flows += small_only;
  if (dead == kFlowsAtOnce) return blocked_path(ProbeFailure::TotalLoss, path, sender, "no datagram arrives");
  if (std::ranges::count(counts.full, 0U) < kFlowsAtOnce || small_only == 0) return Done{};
  return blocked_path(ProbeFailure::LargePacketLoss, path, sender,
                      fmt::format("small datagrams arrive, but none of {}", format_bytes(path.mtu())));
}

Checked<> run_path_test(Path path, bool bandwidth, PathCounts& counts) {
  constexpr std::array kEnds{PathEnd::Near, PathEnd::Far};
  const std::uint32_t flows = std::exchange(path.flows, kFlowsAtOnce);
  for (; path.first_flow < flows; path.first_flow += kFlowsAtOnce) {
    Connection datagrams(path, Transport::Ud);
    TRY(datagrams.connect());
    for (const PathEnd end : kEnds) TRY(datagrams.ask(end, CountFlows{}));
    for (const PathEnd end : kEnds) TRY(datagrams.ask(end, SendFlows{path.mtu()}));
    for (const PathEnd end : kEnds) TRY(datagrams.ask(end, CountFlows{.wait = true}));
    for (const PathEnd end : kEnds) TRY(add_arrivals(datagrams, end, counts));
  }
  if (counts.lost > 0) return Done{};
  path.first_flow = 0;
  // A stream needs its flows, to spread over the spines. Otherwise a flow label that has just passed is enough.
  if (!bandwidth) path.flows = 2;
  Connection reliable(path, Transport::Rc);
  TRY(reliable.connect_for_stream());
  TRY(reliable.transfer({Operation::Write, 2 * path.mtu(), path.flows}));
  if (!bandwidth) return Done{};
  CheckOutput output;
  const Checked<> measured = check_bandwidth(reliable, output);
  if (!output.figures.empty()) counts.bits_per_second = output.figures.front().value;
  return measured;
}

}  // namespace

MeshResult test_path(const Path& path, bool bandwidth) {
  MeshResult result;
  if (const Checked<> outcome = run_path_test(path, bandwidth, result.counts); !outcome) {
    result.fault = outcome.error();
    result.at_far_end = outcome.error().at_far_end;
  }
  return result;
}

}  // namespace rdmatop::probes
