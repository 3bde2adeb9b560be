#include "probes/endpoint/timing.hpp"

#include <fmt/core.h>

#include "core/units.hpp"
#include "probes/endpoint/poll_timer.hpp"
#include "probes/endpoint/traffic.hpp"

namespace rdmatop::probes {
namespace {

constexpr std::uint32_t kEchoSlots = 8;
/// Completions cost time, and only a few are needed to keep the send queue from filling.
constexpr std::uint32_t kSignalEvery = 8;
constexpr Duration kPingSpin = 5ms;
constexpr std::uint32_t kStreamWindow = 16;

Bytes ping_slot(const Rig& rig, std::uint32_t index) {
  const std::size_t stride = slot_bytes(kPingBytes, rig.transport());
  return rig.scratch().subspan(index * stride, stride);
}

Bytes ping_payload(const Rig& rig, std::uint32_t index) {
  return ping_slot(rig, index).subspan(rig.transport() == Transport::Ud ? kGrhBytes : 0, kPingBytes);
}

Checked<> send_ping(Rig& rig, std::uint32_t slot, std::uint32_t serial) {
  return rig.post({.buffer = ping_payload(rig, slot), .signalled = serial % kSignalEvery == kSignalEvery - 1});
}

/// Passes over the completions of sends.
Checked<bool> ping_arrived(Rig& rig) {
  while (const std::optional<ibv_wc> completion = TRY(rig.poll())) {
    if (completion->status != IBV_WC_SUCCESS) return completion_failed("ping", *completion);
    if ((completion->opcode & IBV_WC_RECV) != 0) return true;
  }
  return false;
}

Checked<Duration> time_round_trip(Rig& rig, End& echoer, std::uint32_t serial, StopFlag stop) {
  const bool reliable = spec_of(rig.transport()).reliable;
  store_word(ping_payload(rig, 0), serial + 1);
  TRY(rig.post_receive(0, 0, ping_slot(rig, 1)));
  Patience patience(reliable ? rig.timeout() : kQuietTime, kPingSpin);
  const MonoTime start = mono_now();
  TRY(send_ping(rig, 0, serial));
  while (true) {
    echoer.pump();
    if (TRY(ping_arrived(rig))) break;
    if (stop.raised()) return interruption();
    if (!patience.lasts()) {
      return Fault{reliable ? ProbeFailure::Timeout : ProbeFailure::PartialLoss, "ping",
                   fmt::format("ping {} got no answer", serial + 1)};
    }
  }
  const Duration took = mono_now() - start;
  if (load_word(ping_payload(rig, 1)) == serial + 1) return took;
  return Fault{ProbeFailure::DataCorrupt, "ping", fmt::format("ping {} came back changed", serial + 1)};
}

}  // namespace

Checked<> Echoer::start(std::uint32_t count) {
  if (!rig_.can_send() || !rig_.can_receive() || count_ > 0 || count > 2 * kMaxRoundTrips) {
    return bad_request("no such echo can be given here");
  }
  count_ = count;
  while (posted_ < std::min(count, kEchoSlots)) TRY(expect_next());
  return Done{};
}

Checked<> Echoer::expect_next() { return rig_.post_receive(0, 0, ping_slot(rig_, posted_++ % kEchoSlots)); }

Checked<bool> Echoer::answer() {
  if (!TRY(ping_arrived(rig_))) return false;
  TRY(send_ping(rig_, answered_ % kEchoSlots, answered_));
  ++answered_;
  if (posted_ < count_) TRY(expect_next());
  return true;
}

bool Echoer::step() {
  if (!active()) return false;
  Checked<bool> answered = answer();
  if (answered) return *std::move(answered);
  answered_ = count_;
  return false;
}

Checked<std::vector<Duration>> time_round_trips(Rig& rig, End& echoer, std::uint32_t count, StopFlag stop) {
  std::vector<Duration> times;
  times.reserve(count);
  const MonoTime end = mono_now() + rig.timeout();
  do {
    times.push_back(TRY(time_round_trip(rig, echoer, times.size(), stop)));
  } while (times.size() < count && mono_now() < end);
  return times;
}

Checked<double> stream_writes(Rig& rig, Duration span, StopFlag stop) {
  // Marks these completions, as one of the ping-pong's may still be on its way.
  constexpr std::uint64_t kStreamId = ~std::uint64_t{0};
  const std::string step = "stream of writes";
  std::uint64_t posted = 0, completed = 0;
  Patience patience(rig.timeout(), kPingSpin);
  const MonoTime start = mono_now();
  do {
    for (; posted - completed < kStreamWindow && (posted == 0 || mono_now() < start + span); ++posted) {
      TRY(rig.post({.operation = Operation::Write,
                    .id = kStreamId,
                    .buffer = rig.scratch().first(kStreamMessageBytes),
                    .from_qp = static_cast<std::uint32_t>(posted % rig.qp_count()),
                    .target = rig.first_target()}));
    }
    if (stop.raised()) return interruption();
    if (const std::optional<ibv_wc> completion = TRY(rig.poll())) {
      if (completion->status != IBV_WC_SUCCESS) return completion_failed(step, *completion);
      completed += completion->wr_id == kStreamId ? 1 : 0;
      patience.renew();
    } else if (!patience.lasts()) {
      return Fault{ProbeFailure::Timeout, step,
                   fmt::format("the {} stalled for {}", step, format_duration(rig.timeout()))};
    }
  } while (completed < posted || mono_now() < start + span);
  return static_cast<double>(completed * kStreamMessageBytes * 8) / to_seconds(mono_now() - start);
}

}  // namespace rdmatop::probes
