#include "probes/checks/connection.hpp"

#include <algorithm>

#include "probes/memory/scratch.hpp"

namespace rdmatop::probes {
namespace {

/// Within one InfiniBand subnet a LID is the whole address. The first half of a GID names the subnet.
bool is_reached_by_lid(const PortInfo& from, const PortInfo& to) {
  if (to.link_layer != LinkLayer::InfiniBand) return false;
  if (!from.gid || !to.gid) return true;
  if (from.grh_required || to.grh_required) return false;
  const auto& own = from.gid->gid.bytes;
  return std::equal(own.begin(), own.begin() + own.size() / 2, to.gid->gid.bytes.begin());
}

}  // namespace

Link::Link(const Path& path, Transport transport)
    : path_(path), transport_(transport), qps_(std::clamp(path.flows, spec().least_qps, spec().most_qps)) {}

Link::~Link() { std::ignore = close(); }

Checked<Opened> Link::open(Side side) {
  const PortInfo& own = port(side);
  const auto timeout = std::chrono::duration_cast<std::chrono::milliseconds>(path_.options.timeout);
  Opened made = TRY(ask(side, Open{.device = own.device,
                                   .port = static_cast<std::uint8_t>(own.port),
                                   .gid_index = static_cast<std::uint8_t>(own.gid ? own.gid->index : 0),
                                   .service = path_.options.service,
                                   .transport = transport_,
                                   .qps = qps_,
                                   .atomics = has_atomics(),
                                   .timeout_ms = static_cast<std::uint32_t>(timeout.count())}));
  const std::size_t targets = transport_ == Transport::Xrc ? kXrcReceivers : 1;
  if (made.senders.size() == qps_ && made.receivers.size() == qps_ && made.targets.size() == targets) return made;
  return Fault{ProbeFailure::PeerLost, "control connection", "the other end made something else than it was asked for"};
}

Checked<> Link::introduce(Side side) {
  const PortInfo& other = port(opposite(side));
  Introduce request{
      .lid = other.lid, .mtu = path_.mtu(), .flow_labels = path_.flows > 1, .other = opened(opposite(side))};
  if (other.gid && !is_reached_by_lid(port(side), other)) request.gid = other.gid->gid;
  return ask(side, std::move(request));
}

Checked<> Link::open() {
  near_ = TRY(open(Side::Near));
  far_ = TRY(open(Side::Far));
  TRY(introduce(Side::Near));
  return introduce(Side::Far);
}

Checked<> Link::move(Transition transition) {
  TRY(ask(Side::Near, Move{transition}));
  return ask(Side::Far, Move{transition});
}

Checked<> Link::connect() {
  TRY(open());
  for (const Transition next : {Transition::ToInit, Transition::ToRtr, Transition::ToRts}) TRY(move(next));
  return Done{};
}

Checked<> Link::close() {
  const Checked<> near = ask(Side::Near, Close{});
  const Checked<> far = ask(Side::Far, Close{});
  return near ? far : near;
}

Burst Link::new_burst(Operation operation, std::uint32_t size, std::uint32_t count) {
  // Fresh QPs have a fresh PSN, so no payload of an earlier connection passes for this one's. It is never 0.
  return {.operation = operation, .size = size, .count = count, .seed = (near_.psn | 1) << 8 ^ ++bursts_ << 9};
}

Checked<Tally> Link::transfer(const Transfer& wanted) {
  const Side receiver = opposite(wanted.sender);
  const auto at_once = std::min<std::uint32_t>(kMaxMessagesAtOnce, kScratchBytes / slot_bytes(wanted.size, transport_));
  const std::uint32_t copies = wanted.spread == Spread::Multicast ? qps_ : 1;
  Tally tally;
  // In XRC every receiving process gets the lot.
  const std::vector<Target>& targets = opened(receiver).targets;
  for (std::size_t target = 0; target < targets.size(); ++target) {
    const std::uint8_t process = transport_ == Transport::Xrc ? target + 1 : 0;
    for (std::uint32_t done = 0; done < wanted.count && tally.lost() == 0; done += at_once) {
      Burst burst = new_burst(wanted.operation, wanted.size, std::min(at_once, wanted.count - done));
      burst.first_qp = done;
      burst.spread = wanted.spread;
      TRY(ask(receiver, Prepare{burst}, process));
      TRY(ask(wanted.sender, Transmit{burst, targets[target]}));
      tally.sent += burst.count * copies;
      tally.arrived += std::min(burst.count * copies, TRY(ask(receiver, Collect{}, process)).value);
    }
  }
  return tally;
}

}  // namespace rdmatop::probes
