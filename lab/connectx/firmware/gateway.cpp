#include "firmware/gateway.hpp"

#include <algorithm>

#include "firmware/pci.hpp"
#include "firmware/registers.hpp"

namespace {

// An address space, over an address in it.
constexpr u64 kChipId = 2ULL << 32 | 0xf0014;
constexpr u64 kCommandWord = 3ULL << 32, kMailboxSize = kCommandWord + 0x1000, kMailbox = kCommandWord + 0x100000;

void access_register_in_mailbox(Nic& nic, u8* box, std::size_t box_size) {
  constexpr std::size_t kHeaders = 20;  // Of the operation and of the register, as TLVs.
  constexpr u8 kWriteMethod = 2;
  const std::size_t words = std::max(load16(box + 16) & 0x7ff, 1) - 1;
  const bool write = (box[6] & 0x7f) == kWriteMethod;
  const RegisterStatus status =
      access_register(nic, load16(box + 4), write, box + kHeaders, std::min(words * 4, box_size - kHeaders));
  box[2] = static_cast<u8>(status);
}

void run_gateway_command(Nic& nic, u32 opcode) {
  constexpr u32 kQueryCapabilities = 0x8400, kAccessRegister = 0x9001;
  alignas(8) u8 box[1024];
  for (unsigned at = 0; at < sizeof box; at += 4) store32(box + at, nic.gateway[kMailbox + at]);
  if (opcode == kQueryCapabilities) put(box, {0, 64}, 0xfffffeffULL << 32);
  if (opcode == kAccessRegister) access_register_in_mailbox(nic, box, sizeof box);
  for (unsigned at = 0; at < sizeof box; at += 4) nic.gateway[kMailbox + at] = load32(box + at);
  nic.gateway[kCommandWord] = opcode << 16;
}

u32 read_gateway(Nic& nic, u64 place) {
  return place == kChipId ? 0x218 : place == kMailboxSize ? 0x340 : nic.gateway[place];
}

}  // namespace

bool poll_gateway(Nic& nic) {
  constexpr u32 kWriteFlag = 1U << 31, kCrashDumpSpace = 7;
  if (!__atomic_exchange_n(&nic.function->written[kGatewayAddress / 4], 0, __ATOMIC_ACQUIRE)) return false;
  u32* config = reinterpret_cast<u32*>(nic.function->config);
  u32& data = config[kGatewayData / 4];
  const u32 request = config[kGatewayAddress / 4], space = config[kGatewaySpace / 4] & 0xffff;
  const u64 place = u64{space} << 32 | (request & 0x3fffffff);
  if (request & kWriteFlag) {
    nic.gateway[place] = data;
    if (place == kCommandWord && data & 1) run_gateway_command(nic, data >> 16);
  } else {
    data = read_gateway(nic, place);
  }
  // The flag flips when the access is done. The driver's crash dump also expects the next address.
  const u32 done = (request ^ kWriteFlag) + (space == kCrashDumpSpace ? 4 : 0);
  __atomic_store_n(&config[kGatewayAddress / 4], done, __ATOMIC_RELEASE);
  return true;
}
