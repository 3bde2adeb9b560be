#include "probes/endpoint/traffic.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "probes/endpoint/poll_timer.hpp"
#include "probes/protocol/endpoint.hpp"

namespace rdmatop::probes {
namespace {

/// The seed in a request's ID tells this burst's completions from an earlier one's.
std::uint64_t request_id(const Burst& burst, std::uint32_t index) { return std::uint64_t{burst.seed} << 32 | index; }
bool belongs_to(const Burst& burst, const ibv_wc& completion) { return completion.wr_id >> 32 == burst.seed; }
std::uint32_t index_in(const ibv_wc& completion) { return static_cast<std::uint32_t>(completion.wr_id); }

/// A large message is not lost while a slow path may still be carrying it.
Duration loss_timeout(std::uint32_t message_bytes, Duration timeout) {
  constexpr Duration kSlowestByte = 80us;  // 100 kb/s
  return std::max(kLossTimeout, std::min(timeout, kSlowestByte * message_bytes));
}

Fault corrupt(const Burst& burst, std::string_view what) {
  return {ProbeFailure::DataCorrupt, describe(burst),
          fmt::format("{} reported success, but {}", describe(burst), what)};
}

Checked<> verify_message(const Burst& burst, Bytes message, std::uint32_t index) {
  const std::optional<std::size_t> wrong = first_wrong_byte(message, burst.seed, index);
  if (wrong) return corrupt(burst, fmt::format("the payload is wrong from byte {}", *wrong));
  return Done{};
}

}  // namespace

std::string describe(const Burst& burst) {
  return fmt::format("{} of {}", name_of(burst.operation), format_bytes(burst.size));
}

Checked<> Traffic::validate(const Burst& burst) const {
  const OpClass op_class = spec_of(burst.operation).op_class;
  const bool datagrams = resources_.transport() == Transport::Ud;
  const bool sized = burst.size >= kMinMessageBytes && burst.size % kMinMessageBytes == 0 &&
                     (op_class != OpClass::Atomic || burst.size == sizeof(std::uint64_t));
  const bool fits = burst.count <= kMaxMessagesAtOnce && deliveries(burst) <= kMaxMessagesAtOnce &&
                    deliveries(burst) * slot_bytes(burst.size, resources_.transport()) <= kScratchBytes;
  if (!sized || !fits) return bad_request("the burst does not fit the scratch buffer");
  if (datagrams ? op_class != OpClass::Send : burst.pattern != SendPattern::Pairs) {
    return bad_request("the transport has no such operation");
  }
  return Done{};
}

std::uint32_t Traffic::deliveries(const Burst& burst) const {
  return burst.count * (burst.pattern == SendPattern::Multicast ? resources_.qp_count() : 1);
}

std::uint32_t Traffic::qp_of(const Burst& burst, std::uint32_t index) const {
  return (burst.first_qp + index) % resources_.qp_count();
}

Bytes Traffic::slot(const Burst& burst, std::uint32_t index) const {
  const std::size_t stride = slot_bytes(burst.size, resources_.transport());
  return resources_.scratch().subspan(index * stride, stride);
}

Checked<> Traffic::prepare(const Burst& burst) {
  TRY(validate(burst));
  if (!resources_.can_receive()) return bad_request("this process receives nothing");
  const OperationSpec& operation = spec_of(burst.operation);
  expected_ = burst;
  arrived_.clear();
  for (std::uint32_t i = 0; i < deliveries(burst); ++i) {
    const Bytes room = slot(burst, i);
    std::fill(room.begin(), room.end(), 0);
    if (operation.op_class == OpClass::Read) fill_message(room.first(burst.size), burst.seed, i);
    if (operation.op_class == OpClass::Atomic) store_word(room, kAtomicBefore);
    if (operation.takes_receive()) TRY(resources_.post_receive(qp_of(burst, i), request_id(burst, i), room));
  }
  return Done{};
}

Checked<> Traffic::transmit(const Burst& burst, const Target& target) {
  TRY(validate(burst));
  if (!resources_.can_send()) return bad_request("the QPs are not ready to send");
  const bool fetches = spec_of(burst.operation).fetches();
  for (std::uint32_t i = 0; i < burst.count; ++i) {
    VerbsResources::Work work{.operation = burst.operation,
                              .id = request_id(burst, i),
                              .buffer = slot(burst, i).first(burst.size),
                              .from_qp = burst.pattern == SendPattern::Pairs ? qp_of(burst, i) : 0,
                              .to_qp = qp_of(burst, i),
                              .to_group = burst.pattern == SendPattern::Multicast,
                              .immediate = burst.seed + i,
                              .target = target};
    work.target.address += work.buffer.data() - resources_.scratch().data();
    if (fetches) {
      std::fill(work.buffer.begin(), work.buffer.end(), 0);
    } else {
      fill_message(work.buffer, burst.seed, i);
    }
    TRY(resources_.post(work));
  }
  TRY(await_completions(burst));
  return fetches ? verify_fetched(burst) : Done{};
}

/// Waits for all, even after a failure: if other QPs succeed, one ECMP path is bad and the link is not dead.
Checked<> Traffic::await_completions(const Burst& burst) {
  std::optional<Fault> failure;
  std::set<std::uint32_t> used, failed;
  std::uint32_t outstanding = burst.count;
  for (PollTimer timer(resources_.timeout()); outstanding > 0;) {
    const std::optional<ibv_wc> completion = TRY(resources_.poll());
    if (!completion) {
      if (stop_.raised()) return interruption();
      if (!timer.keep_waiting()) break;
      continue;
    }
    const bool good = completion->status == IBV_WC_SUCCESS;
    if (!good && !failure) failure = resources_.completion_failed(describe(burst), *completion);
    if (!belongs_to(burst, *completion)) continue;
    --outstanding;
    timer.restart();
    used.insert(qp_of(burst, index_in(*completion)));
    if (!good) failed.insert(qp_of(burst, index_in(*completion)));
  }
  if (failure && failure->failure == ProbeFailure::RetryExceeded && outstanding == 0 && failed.size() < used.size()) {
    return failure->because(ProbeFailure::PartialLoss,
                            fmt::format("{} of {} QPs failed, QP {} first, while the others succeeded: one path "
                                        "through the fabric may be bad",
                                        failed.size(), used.size(), *failed.begin() + 1));
  }
  if (failure) return *failure;
  if (outstanding == 0) return Done{};
  return Fault{ProbeFailure::Timeout, describe(burst),
               fmt::format("{} did not complete within {}", describe(burst), format_duration(resources_.timeout()))};
}

Checked<> Traffic::verify_fetched(const Burst& burst) const {
  for (std::uint32_t i = 0; i < burst.count; ++i) {
    const Bytes fetched = slot(burst, i).first(burst.size);
    if (burst.operation == Operation::Read) {
      TRY(verify_message(burst, fetched, i));
    } else if (load_word(fetched) != kAtomicBefore) {
      return corrupt(burst, fmt::format("it returned {:#x} instead of {:#x}", load_word(fetched), kAtomicBefore));
    }
  }
  return Done{};
}

Checked<Count> Traffic::collect(bool wait) {
  if (!expected_) return bad_request("no burst is expected");
  const bool by_receive = spec_of(expected_->operation).takes_receive();
  PollTimer timer(loss_timeout(expected_->size, resources_.timeout()));
  while (true) {
    const std::size_t before = arrived_.size();
    if (by_receive) {
      TRY(take_receives());
    } else {
      look_for_writes();
    }
    if (arrived_.size() > before) timer.restart();
    if (stop_.raised()) return interruption();
    if (arrived_.size() >= deliveries(*expected_) || !wait || !timer.keep_waiting()) break;
  }
  if (!by_receive) TRY(verify_nothing_is_half_written());
  return Count{static_cast<std::uint32_t>(arrived_.size()), last_qpn_};
}

Checked<> Traffic::take_receives() {
  while (const std::optional<ibv_wc> completion = TRY(resources_.poll())) {
    if (completion->status != IBV_WC_SUCCESS)
      return resources_.completion_failed("receiving " + describe(*expected_), *completion);
    const bool ours = belongs_to(*expected_, *completion) && index_in(*completion) < deliveries(*expected_);
    if (ours && (completion->opcode & IBV_WC_RECV) != 0) TRY(take_receive(*completion));
  }
  return Done{};
}

Checked<> Traffic::take_receive(const ibv_wc& completion) {
  const Burst& burst = *expected_;
  const OperationSpec& operation = spec_of(burst.operation);
  const std::uint32_t header = resources_.transport() == Transport::Ud ? kGrhBytes : 0;
  if (completion.byte_len != burst.size + header) {
    return corrupt(burst, fmt::format("{} bytes arrived", completion.byte_len - header));
  }
  const bool sent = operation.op_class == OpClass::Send;
  const Bytes received = slot(burst, index_in(completion)).subspan(header, burst.size);
  const std::uint32_t by_immediate = ntohl(completion.imm_data) - burst.seed;
  const std::uint32_t index = sent ? index_of_message(received) : by_immediate;
  const bool has_immediate = (completion.wc_flags & IBV_WC_WITH_IMM) != 0;
  if (index >= burst.count) return corrupt(burst, "the message received is not one of those sent");
  if (has_immediate != operation.immediate || (has_immediate && by_immediate != index)) {
    return corrupt(burst, "the immediate data is wrong");
  }
  TRY(verify_message(burst, sent ? received : slot(burst, index).first(burst.size), index));

  const std::uint32_t qp = resources_.qp_index(completion.qp_num).value_or(qp_of(burst, index));
  if (burst.pattern != SendPattern::Multicast && qp != qp_of(burst, index)) {
    return Fault{ProbeFailure::WrongBehaviour, describe(burst), describe(burst) + " arrived at the wrong QP"};
  }
  arrived_.emplace(index, qp);
  last_qpn_ = completion.qp_num;
  return Done{};
}

/// Writes and atomics raise no completion here, and a read leaves the buffer as it was.
void Traffic::look_for_writes() {
  const Burst& burst = *expected_;
  const bool atomic = spec_of(burst.operation).op_class == OpClass::Atomic;
  for (std::uint32_t i = 0; i < burst.count; ++i) {
    const Bytes message = slot(burst, i).first(burst.size);
    if (atomic ? load_word(message) == kAtomicAfter : !first_wrong_byte(message, burst.seed, i)) {
      arrived_.emplace(i, qp_of(burst, i));
    }
  }
}

/// A UC write that lost a packet leaves zeros from there on. Any other difference is corruption.
Checked<> Traffic::verify_nothing_is_half_written() const {
  const Burst& burst = *expected_;
  for (std::uint32_t i = 0; i < burst.count; ++i) {
    if (arrived_.contains({i, qp_of(burst, i)})) continue;
    const Bytes message = slot(burst, i).first(burst.size);
    if (spec_of(burst.operation).op_class == OpClass::Atomic) {
      return corrupt(burst, fmt::format("it left {:#x} instead of {:#x}", load_word(message), kAtomicAfter));
    }
    const Bytes rest = message.subspan(first_wrong_byte(message, burst.seed, i).value_or(message.size()));
    const bool cut_short = std::all_of(rest.begin(), rest.end(), [](std::uint8_t byte) { return byte == 0; });
    if (!cut_short) TRY(verify_message(burst, message, i));
  }
  return Done{};
}

}  // namespace rdmatop::probes
