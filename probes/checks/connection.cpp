#include "probes/checks/connection.hpp"

#include <algorithm>

#include "probes/endpoint/poll_timer.hpp"
#include "probes/memory/scratch.hpp"
#include "probes/path/subnets.hpp"

namespace rdmatop::probes {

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
                                  .timeout_ms = static_cast<std::uint32_t>(timeout.count()),
                                  .long_ack_timeout = long_ack_timeout_}));
  const std::size_t targets = transport_ == Transport::Xrc ? kXrcReceivers : 1;
  if (made.senders.size() == qps_ && made.receivers.size() == qps_ && made.targets.size() == targets) return made;
  return Fault{ProbeFailure::PeerLost, "control connection",
               "the other end did not create the QPs that were requested"};
}

Checked<> Connection::set_remote(PathEnd end) {
  const Destination other = destination_of(port(end), port(opposite(end)));
  return ask(end,
             SetRemote{other.lid, other.gid, path_.mtu(), path_.flows > 1, opened(opposite(end)), path_.first_flow});
}

Checked<> Connection::open() {
  near_ = TRY(open(PathEnd::Near));
  far_ = TRY(open(PathEnd::Far));
  TRY(set_remote(PathEnd::Near));
  return set_remote(PathEnd::Far);
}

/// Returns what `to` was given, or nothing if either end lacks ECE.
Checked<std::optional<Ece>> Connection::pass_ece(PathEnd to) {
  const Checked<Ece> offer = ask(opposite(to), QueryEce{});
  const Checked<> taken = offer ? ask(to, SetEce{*offer}) : offer.error();
  if (taken) return std::optional(*offer);
  if (taken.error().failure == ProbeFailure::NotSupported) return std::optional<Ece>();
  return taken.error();
}

Checked<> Connection::modify_qps(Transition transition) {
  // As in NCCL: the far end reduces the near end's offer on its way to RTR, and the near end takes the result.
  if (transition == Transition::ToRtr && path_.options.ece && spec().sender->type == IBV_QPT_RC) {
    ece_ = TRY(pass_ece(PathEnd::Far));
    if (ece_) {
      TRY(ask(PathEnd::Far, ModifyQp{transition}));
      ece_ = TRY(pass_ece(PathEnd::Near));
      return ask(PathEnd::Near, ModifyQp{transition});
    }
  }
  TRY(ask(PathEnd::Near, ModifyQp{transition}));
  return ask(PathEnd::Far, ModifyQp{transition});
}

Checked<> Connection::connect() {
  TRY(open());
  for (const Transition next : {Transition::ToInit, Transition::ToRtr, Transition::ToRts}) TRY(modify_qps(next));
  return Done{};
}

Checked<> Connection::connect_for_stream() {
  long_ack_timeout_ = true;
  return connect();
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

/// A burst that took longer than the ACK timeout was sent again each time that passed. On a slow path those copies are
/// still queued, and whatever is sent behind them would seem to be lost.
void Connection::wait_for_copies(Duration burst_took) const {
  constexpr Duration kAckTime = 4096ns * (1 << kAckTimeout);
  const auto copies = std::min<Duration::rep>(burst_took / kAckTime, kRetries);
  if (copies == 0) return;
  PollTimer timer(std::min(burst_took * copies, path_.options.timeout), {});
  while (timer.keep_waiting() && !path_.stop.raised()) heartbeat();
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
      sent_large_message_ = wanted.size > path_.mtu();
      const MonoTime start = mono_now();
      TRY(ask(wanted.sender, Transmit{burst, targets[target]}));
      if (sent_large_message_ && spec().reliable) wait_for_copies(mono_now() - start);
      delivery.sent += burst.count * copies;
      delivery.arrived += std::min(burst.count * copies, TRY(ask(receiver, Collect{}, process)).value);
    }
  }
  return delivery;
}

}  // namespace rdmatop::probes
