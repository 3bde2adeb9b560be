#include "probes/endpoint/timing.hpp"

#include <fmt/format.h>

#include "core/units.hpp"
#include "probes/endpoint/poll_timer.hpp"

namespace rdmatop::probes {
namespace {

constexpr std::uint32_t kEchoSlots = 8;
/// Completions cost time, and only a few are needed to keep the send queue from filling.
constexpr std::uint32_t kSignalEvery = 8;
constexpr std::uint32_t kStreamWindow = 16;

Bytes ping_slot(const VerbsResources& resources, std::uint32_t index) {
  const std::size_t stride = slot_bytes(kPingBytes, resources.transport());
  return resources.scratch().subspan(index * stride, stride);
}

Bytes ping_payload(const VerbsResources& resources, std::uint32_t index) {
  return ping_slot(resources, index).subspan(resources.transport() == Transport::Ud ? kGrhBytes : 0, kPingBytes);
}

Checked<> send_ping(VerbsResources& resources, std::uint32_t slot, std::uint32_t serial) {
  return resources.post(
      {.buffer = ping_payload(resources, slot), .signalled = serial % kSignalEvery == kSignalEvery - 1});
}

/// Skips the completions of sends.
Checked<bool> ping_arrived(VerbsResources& resources) {
  while (const std::optional<ibv_wc> completion = TRY(resources.poll())) {
    if (completion->status != IBV_WC_SUCCESS) return resources.completion_failed("ping", *completion);
    if ((completion->opcode & IBV_WC_RECV) != 0) return true;
  }
  return false;
}

Checked<Duration> time_round_trip(VerbsResources& resources, Endpoint& echoer, std::uint32_t serial, StopFlag stop) {
  const bool reliable = spec_of(resources.transport()).reliable;
  store_word(ping_payload(resources, 0), serial + 1);
  TRY(resources.post_receive(0, 0, ping_slot(resources, 1)));
  PollTimer timer(reliable ? resources.timeout() : kLossTimeout, kPingSpin);
  const MonoTime start = mono_now();
  TRY(send_ping(resources, 0, serial));
  while (true) {
    echoer.pump();
    if (TRY(ping_arrived(resources))) break;
    if (stop.raised()) return interruption();
    if (!timer.keep_waiting()) {
      return Fault{reliable ? ProbeFailure::Timeout : ProbeFailure::PartialLoss, "ping",
                   fmt::format("ping {} got no answer", serial + 1)};
    }
  }
  const Duration took = mono_now() - start;
  if (load_word(ping_payload(resources, 1)) == serial + 1) return took;
  return Fault{ProbeFailure::DataCorrupt, "ping", fmt::format("ping {} came back changed", serial + 1)};
}

}  // namespace

Checked<> Echoer::start(std::uint32_t count) {
  if (!resources_.can_send() || !resources_.can_receive() || count_ > 0 || count > 2 * kMaxRoundTrips) {
    return bad_request("the QPs cannot echo, or the count is too large");
  }
  count_ = count;
  while (posted_ < std::min(count, kEchoSlots)) TRY(expect_next());
  return Done{};
}

Checked<> Echoer::expect_next() { return resources_.post_receive(0, 0, ping_slot(resources_, posted_++ % kEchoSlots)); }

Checked<bool> Echoer::answer() {
  if (!TRY(ping_arrived(resources_))) return false;
  TRY(send_ping(resources_, answered_ % kEchoSlots, answered_));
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

Checked<std::vector<Duration>> time_round_trips(VerbsResources& resources, Endpoint& echoer, std::uint32_t count,
                                                StopFlag stop) {
  std::vector<Duration> times;
  times.reserve(count);
  const MonoTime end = mono_now() + resources.timeout();
  do {
    times.push_back(TRY(time_round_trip(resources, echoer, times.size(), stop)));
  } while (times.size() < count && mono_now() < end);
  return times;
}

Checked<double> stream_writes(VerbsResources& resources, Duration span, StopFlag stop) {
  // Marks these completions, as one of the ping-pong's may still be on its way.
  constexpr std::uint64_t kStreamId = ~std::uint64_t{0};
  const std::string step = "stream of writes";
  std::uint64_t posted = 0, completed = 0;
  PollTimer timer(resources.timeout(), kPingSpin);
  const MonoTime start = mono_now();
  do {
    // The window grows with each completion, so that a slow path never has more queued than it carries in `span`.
    const std::uint64_t window = std::min<std::uint64_t>(kStreamWindow, completed + 1);
    for (; posted - completed < window && (posted == 0 || mono_now() < start + span); ++posted) {
      TRY(resources.post({.operation = Operation::Write,
                          .id = kStreamId,
                          .buffer = resources.scratch().first(kStreamMessageBytes),
                          .from_qp = static_cast<std::uint32_t>(posted % resources.qp_count()),
                          .target = resources.first_target()}));
    }
    if (stop.raised()) return interruption();
    if (const std::optional<ibv_wc> completion = TRY(resources.poll())) {
      if (completion->status != IBV_WC_SUCCESS) return resources.completion_failed(step, *completion);
      completed += completion->wr_id == kStreamId ? 1 : 0;
      timer.restart();
    } else if (!timer.keep_waiting()) {
      return Fault{ProbeFailure::Timeout, step,
                   fmt::format("the {} stalled for {}", step, format_duration(resources.timeout()))};
    }
  } while (completed < posted || mono_now() < start + span);
  return static_cast<double>(completed * kStreamMessageBytes * 8) / to_seconds(mono_now() - start);
}

}  // namespace rdmatop::probes
