#include "firmware/events.hpp"

#include <cstring>

#include "firmware/pci.hpp"

namespace {

constexpr u32 kCounterMask = 0xffffff;

// Software owns an entry once its last bit matches the pass through the ring, so that word is written last.
void produce(Ring& ring, u8* entry) {
  u8* to = ring.entry(ring.counter) + ring.stride() - 64;
  entry[63] |= ring.counter++ >> ring.log_size & 1;
  std::memcpy(to, entry, 60);
  store32(to + 60, load32(entry + 60));
}

void notify(Nic& nic, EventQueue& eq, u8 type, u8 subtype, const EventData& data) {
  alignas(8) u8 entry[64] = {0, type, 0, subtype};
  for (std::size_t i = 0; i < data.size(); ++i) store32(entry + 32 + 4 * i, data[i]);
  produce(eq.ring, entry);
  raise_interrupt(nic, eq.vector);
}

bool has_awaited_completion(const CompletionQueue& cq, u32 request) {
  constexpr u32 kSolicitedOnly = 1 << 24;
  const u32 newest = request & kSolicitedOnly ? cq.solicited : cq.ring.counter;
  return request != kNotArmed && static_cast<std::int32_t>((newest - request) << 8) > 0;
}

}  // namespace

void post_event(Nic& nic, unsigned type, unsigned subtype, const EventData& data) {
  for (auto& [number, eq] : nic.eqs) {
    if (eq.types >> type & 1) notify(nic, eq, type, subtype, data);
  }
}

Cqe make_cqe(CqeKind kind, u32 wqe_index, u32 size) {
  Cqe cqe{};
  store32(&cqe[44], size);
  store16(&cqe[60], wqe_index);
  cqe[63] = kind << 4;
  return cqe;
}

void post_completion(Nic& nic, u32 cq_number, Cqe cqe, bool solicited) {
  const auto found = nic.cqs.find(cq_number);
  if (found == nic.cqs.end() || !found->second.ring.record || found->second.overrun) return;
  CompletionQueue& cq = found->second;
  if (((cq.ring.counter - load32(cq.ring.record)) & kCounterMask) >> cq.ring.log_size) {
    cq.overrun = true;
    return post_event(nic, kCqError, 0, {cq_number, 0, 1});
  }
  // An error has its syndromes in the timestamp's place.
  if (cqe[63] >> 4 < kSendFailed) put(&cqe[48], {0, 64}, now * 1000);
  produce(cq.ring, cqe.data());
  if (solicited) cq.solicited = cq.ring.counter;
  nic.watched_cqs.insert(cq_number);
}

bool poll_completions(Nic& nic) {
  bool busy = false;
  std::erase_if(nic.watched_cqs, [&](u32 number) {
    CompletionQueue& cq = nic.cqs.at(number);
    const bool consumed = ((load32(cq.ring.record) ^ cq.ring.counter) & kCounterMask) == 0;
    const u32 request = load32(cq.ring.record + 4);
    if (!has_awaited_completion(cq, request)) return consumed;
    u32* arming = reinterpret_cast<u32*>(cq.ring.record + 4);
    if (!__sync_bool_compare_and_swap(arming, htobe32(request), kNotArmed)) return false;
    const auto eq = nic.eqs.find(GET(cqc, cq.context.data(), c_eqn_or_apu_element));
    if (eq != nic.eqs.end()) notify(nic, eq->second, kCompletion, 0, about(number));
    busy = true;
    return consumed;
  });
  return busy;
}
