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

Connection::Connection(const Path& path, Transport transport)
    : path_(path), transport_(transport), qps_(std::clamp(path.flows, spec().min_qps, spec().max_qps)) {}

Connection::~Connection() { std::ignore = close(); }

Checked<Opened> Connection::open(PathEnd end) {
  const PortInfo& own = port(end);
  const auto timeout = std::chrono::duration_cast<std::chrono::milliseconds>(path_.options.timeout);
  Opened made = TRY(ask(end, Open{.device = own.device,
                                  .port = static_cast<std::uint8_t>(own.port),
                                  .gid_index = static_cast<std::uint8_t>(own.gid ? own.gid->index : 0),
                                  .service = path_.options.service,
                                  .transport = transport_,
                                  .qps = qps_,
                                  .atomics = has_atomics(),
                                  .timeout_ms = static_cast<std::uint32_t>(timeout.count())}));
  const std::size_t targets = transport_ == Transport::Xrc ? kXrcReceivers : 1;
  if (made.senders.size() == qps_ && made.receivers.size() == qps_ && made.targets.size() == targets) return made;
  return Fault{ProbeFailure::PeerLost, "control connection",
               "the other end did not create the QPs that were requested"};
}

Checked<> Connection::set_remote(PathEnd end) {
  const PortInfo& other = port(opposite(end));
  SetRemote request{
      .lid = other.lid, .mtu = path_.mtu(), .flow_labels = path_.flows > 1, .remote = opened(opposite(end))};
  if (other.gid && !is_reached_by_lid(port(end), other)) request.gid = other.gid->gid;
  return ask(end, std::move(request));
}

Checked<> Connection::open() {
  near_ = TRY(open(PathEnd::Near));
  far_ = TRY(open(PathEnd::Far));
  TRY(set_remote(PathEnd::Near));
  return set_remote(PathEnd::Far);
}

Checked<> Connection::modify_qps(Transition transition) {
  TRY(ask(PathEnd::Near, ModifyQp{transition}));
  return ask(PathEnd::Far, ModifyQp{transition});
}

Checked<> Connection::connect() {
  TRY(open());
  for (const Transition next : {Transition::ToInit, Transition::ToRtr, Transition::ToRts}) TRY(modify_qps(next));
  return Done{};
}

Checked<> Connection::close() {
  const Checked<> near = ask(PathEnd::Near, Close{});
  const Checked<> far = ask(PathEnd::Far, Close{});
  return near ? far : near;
}

Burst Connection::new_burst(Operation operation, std::uint32_t size, std::uint32_t count) {
  // The PSN is random and has 24 bits, so a payload from an earlier connection does not match. The seed is never 0.
  return {.operation = operation, .size = size, .count = count, .seed = (near_.psn << 7) + ++bursts_};
}

Checked<DeliveryCount> Connection::transfer(const Transfer& wanted) {
  const PathEnd receiver = opposite(wanted.sender);
  const auto at_once = std::min<std::uint32_t>(kMaxMessagesAtOnce, kScratchBytes / slot_bytes(wanted.size, transport_));
  const std::uint32_t copies = wanted.pattern == SendPattern::Multicast ? qps_ : 1;
  DeliveryCount delivery;
  // In XRC every receiving process gets all the messages.
  const std::vector<Target>& targets = opened(receiver).targets;
  for (std::size_t target = 0; target < targets.size(); ++target) {
    const std::uint8_t process = transport_ == Transport::Xrc ? target + 1 : 0;
    for (std::uint32_t done = 0; done < wanted.count && delivery.lost() == 0; done += at_once) {
      Burst burst = new_burst(wanted.operation, wanted.size, std::min(at_once, wanted.count - done));
      burst.first_qp = done;
      burst.pattern = wanted.pattern;
      TRY(ask(receiver, Prepare{burst}, process));
      TRY(ask(wanted.sender, Transmit{burst, targets[target]}));
      delivery.sent += burst.count * copies;
      delivery.arrived += std::min(burst.count * copies, TRY(ask(receiver, Collect{}, process)).value);
    }
  }
  return delivery;
}

}  // namespace rdmatop::probes
