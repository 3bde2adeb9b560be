#include "firmware/rdma/registered_memory.hpp"

#include <algorithm>
#include <cstring>

namespace {

bool allows(const u8* mkc, u32 pd, u32 key, u64 offset, u64 size, Access access) {
  static constexpr Field kRights[] = {FIELD(mkc, lr), FIELD(mkc, lw), FIELD(mkc, rr),
                                      FIELD(mkc, rw), FIELD(mkc, a),  FIELD(mkc, a)};
  const u64 length = GET(mkc, mkc, len);
  const bool within = GET(mkc, mkc, length64) || (offset <= length && size <= length - offset);
  return within && !GET(mkc, mkc, free) && GET(mkc, mkc, mkey_7_0) == (key & 0xff) && GET(mkc, mkc, pd) == pd &&
         get(mkc, kRights[static_cast<int>(access)]);
}

}  // namespace

bool transfer(Nic& nic, u32 pd, u32 key, u64 address, std::span<u8> data, Access access) {
  if (data.empty()) return true;
  const auto found = nic.keys.find(key >> 8);
  if (found == nic.keys.end()) return false;
  const u8* mkc = found->second.context.data();
  const Buffer& buffer = found->second.buffer;
  u64 offset = address - GET(mkc, mkc, start_addr);
  if (!allows(mkc, pd, key, offset, data.size(), access)) return false;

  const bool physical = GET(mkc, mkc, access_mode_1_0) == MLX5_MKC_ACCESS_MODE_PA;
  const bool store = access == Access::LocalWrite || access == Access::RemoteWrite || access == Access::AtomicWrite;
  while (!data.empty()) {
    const u64 part = physical ? data.size() : std::min(data.size(), buffer.left_in_page(offset));
    u8* at = physical ? memory + address : buffer.at(offset);
    std::memcpy(store ? at : data.data(), store ? data.data() : at, part);
    data = data.subspan(part);
    offset += part;
  }
  return true;
}

Outcome scatter(Nic& nic, u32 pd, std::span<const u8> list, std::span<u8> data, u64 skip) {
  constexpr u32 kEndOfList = 0x100;
  for (; !data.empty() && !list.empty() && load32(&list[4]) != kEndOfList; list = list.subspan(16)) {
    const u64 room = load32(list.data());
    const u64 skipped = std::min(skip, room), part = std::min(data.size(), room - skipped);
    if (!transfer(nic, pd, load32(&list[4]), load64(&list[8]) + skipped, data.first(part), Access::LocalWrite)) {
      return kLocalProtection;
    }
    data = data.subspan(part);
    skip -= skipped;
  }
  return data.empty() ? kDone : kLocalLength;
}
