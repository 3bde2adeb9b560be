#include "firmware/commands/queue.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "firmware/commands/command.hpp"
#include "firmware/events.hpp"
#include "firmware/init_segment.hpp"

namespace {

// Offsets of struct mlx5_cmd_layout.
enum Slot { kInSize = 4, kInMailbox = 8, kIn = 16, kOut = 32, kOutMailbox = 48, kOutSize = 56, kOwner = 63, kSlotSize };

// The first 16 bytes of a message are in the slot, and the rest in a chain of mailboxes.
template <class Visit>
void for_each_part(u8* in_slot, u64 mailbox, std::size_t size, Visit visit) {
  constexpr std::size_t kInSlot = 16, kInEachMailbox = 512, kNextMailbox = 560;
  visit(in_slot, 0, kInSlot);
  for (std::size_t done = kInSlot; done < size; done += kInEachMailbox) {
    visit(memory + mailbox, done, std::min(kInEachMailbox, size - done));
    mailbox = load64(memory + mailbox + kNextMailbox);
  }
}

void answer_in_slot(Nic& nic, u8* slot) {
  const std::size_t in_size = load32(slot + kInSize), out_size = load32(slot + kOutSize);
  // Padded, so that any fixed layout can be read, and any page written.
  Bytes in(in_size + 512), out(std::max(in_size, out_size) + kPageSize + 256);
  for_each_part(slot + kIn, load64(slot + kInMailbox), in_size,
                [&](const u8* part, std::size_t at, std::size_t size) { std::memcpy(&in[at], part, size); });
  const Answer answer = execute(nic, {load16(in.data()), load32(&in[8]) & 0xffffff, in.data(), in_size, out.data()});
  if (answer.status != kOk) nic.driver_changed = true;  // debugfs keeps the failure.
  out[0] = answer.status;
  store32(&out[4], answer.syndrome);
  for_each_part(slot + kOut, load64(slot + kOutMailbox), out_size,
                [&](u8* part, std::size_t at, std::size_t size) { std::memcpy(part, &out[at], size); });
}

void complete_slot(Nic& nic, unsigned index, u8* slot) {
  const u64 timeout_ms = announced_timeout(nic) ? announced_timeout(nic) : 60'000;
  // The driver polls for the command that creates its first event queue.
  const bool awaits_event = !nic.eqs.empty();
  // After its timeout the driver may have freed the mailboxes, and an answer in them would corrupt later commands.
  if (now - nic.command_queue.rung_at[index] > timeout_ms * 1000) {
    slot[kOut] = kInternalError;
  } else {
    answer_in_slot(nic, slot);
  }
  __atomic_store_n(slot + kOwner, 0, __ATOMIC_RELEASE);
  if (awaits_event) post_event(nic, kCommandDone, 0, {1U << index});
}

}  // namespace

bool poll_commands(Nic& nic) {
  // Not the ownership bits: the driver sets one before it is ready for the answer, and an early answer crashes it.
  // The doorbell is read first, since the driver rings it after it has set the queue's address.
  const u32 doorbell = take32(nic.bar + RAM_PCI_DOORBELL + 4);
  poll_init_segment(nic);
  CommandQueue& queue = nic.command_queue;
  if (!queue.address) return false;
  queue.rung |= doorbell;
  for (u32 left = doorbell; left; left &= left - 1) queue.rung_at[std::countr_zero(left)] = now;

  bool busy = false;
  for (u32 left = queue.rung; left; left &= left - 1) {
    const std::size_t index = std::countr_zero(left);
    u8* slot = memory + queue.address + index * kSlotSize;
    if (nic.faults.all_hang || nic.faults.hanging.contains(load16(slot + kIn))) continue;
    if (!queue.next_due) queue.next_due = now + nic.faults.command_delay;
    if (now < queue.next_due) break;
    queue.next_due = 0;
    queue.rung &= ~(1U << index);
    if (slot[kOwner] & 1) complete_slot(nic, index, slot);
    busy = true;
  }
  return busy;
}
