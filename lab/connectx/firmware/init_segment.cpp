#include "firmware/init_segment.hpp"

#include <cstring>

namespace {

// Offsets of struct mlx5_init_seg.
enum InitSegment {
  kVersion = 0,
  kQueueHigh = 0x10,
  kQueueLow = 0x14,
  kInitializing = 0x1fc,
  kHealth = 0x200,
  kCommandTimeout = 0xff8,
  kQueueInitTimeout = 0xffc,
  kClock = 0x1000,
  kHealthCounter = 0x1010,
};
constexpr u32 kQueueShape = 0x56;  // 32 slots of 64 bytes.
constexpr u32 kInterfaceDisabled = 1 << 8, kInterfaceReset = 7 << 8;

}  // namespace

void reset(Nic& nic) {
  static_cast<Objects&>(nic) = {};
  nic.command_queue = {};
  nic.faults.health_stalled = false;
  std::memset(nic.bar + kHealth, 0, 64);
  store32(nic.bar + kVersion, 39 << 16 | 28);  // 28.39.1002, with version 5 of the command interface.
  store32(nic.bar + kVersion + 4, 5 << 16 | 1002);
  store32(nic.bar + kInitializing, 1 << 30);  // Ready, and able to reset.
  store32(nic.bar + kQueueLow, kInterfaceDisabled | kQueueShape);
}

void poll_init_segment(Nic& nic) {
  if (!nic.faults.health_stalled) store32(nic.bar + kHealthCounter, now >> 10 & 0xffffff);
  put(nic.bar + kClock, {0, 64}, now * 1000);
  const u32 low = load32(nic.bar + kQueueLow);
  if ((low & 0xfff) == 0) {  // The driver has written an address over the queue's shape.
    nic.command_queue = {.address = u64{load32(nic.bar + kQueueHigh)} << 32 | low};
    store32(nic.bar + kQueueLow, low | kQueueShape);
  } else if ((low & kInterfaceReset) == kInterfaceReset && low != ~0U) {
    reset(nic);
  }
}

void report_syndrome(Nic& nic, u8 syndrome, bool fatal) {
  constexpr u8 kResetRequired = 0x80, kSeverityValid = 0x08, kSeverityError = 3;
  u8* health = nic.bar + kHealth;
  store32(health + 0x30, 0x1c2703ea);  // The firmware's version.
  health[0x38] = (fatal ? kResetRequired : 0) | kSeverityValid | kSeverityError;
  health[0x3d] = syndrome;
}

u32 announced_timeout(const Nic& nic) { return load32(nic.bar + kCommandTimeout); }

void announce_timeout(Nic& nic, u32 milliseconds) {
  store32(nic.bar + kCommandTimeout, milliseconds);
  store32(nic.bar + kQueueInitTimeout, milliseconds ? 2000 : 0);
}
