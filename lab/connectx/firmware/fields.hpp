// Big-endian words in memory that the driver shares, and the fields that mlx5_ifc.h lays out in them.
#pragma once

#include <endian.h>

#include <cstddef>
#include <cstdint>
#include <string>

extern "C" {
#include "firmware/names.h"
}

using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

/// In bits. mlx5_ifc.h spells each bit as one u8, so offsetof and sizeof count bits.
struct Field {
  unsigned offset, bits;
};

#define FIELD(layout, member) \
  (Field{offsetof(mlx5_ifc_##layout##_bits, member), sizeof(static_cast<mlx5_ifc_##layout##_bits*>(nullptr)->member)})
#define GET(layout, base, member) get(base, FIELD(layout, member))
#define PUT(layout, base, member, value) put(base, FIELD(layout, member), value)
#define AT(layout, base, member) ((base) + offsetof(mlx5_ifc_##layout##_bits, member) / 8)
#define SIZE(layout) (sizeof(mlx5_ifc_##layout##_bits) / 8)
#define OP(name) MLX5_CMD_OP_##name

inline u16 load16(const u8* at) { return at[0] << 8 | at[1]; }
inline u32 load32(const u8* at) { return be32toh(__atomic_load_n(reinterpret_cast<const u32*>(at), __ATOMIC_ACQUIRE)); }
inline u64 load64(const u8* at) { return u64{load32(at)} << 32 | load32(at + 4); }

inline void store16(u8* at, u16 value) {
  at[0] = value >> 8;
  at[1] = value;
}

inline void store32(u8* at, u32 value) {
  __atomic_store_n(reinterpret_cast<u32*>(at), htobe32(value), __ATOMIC_RELEASE);
}

/// Reads a doorbell and clears it.
inline u32 take32(u8* at) {
  return load32(at) ? be32toh(__atomic_exchange_n(reinterpret_cast<u32*>(at), 0, __ATOMIC_SEQ_CST)) : 0;
}

inline u64 get(const u8* base, Field field) {
  const u8* at = base + std::size_t{field.offset} / 32 * 4;
  if (field.bits == 64) return load64(at);
  return load32(at) >> (32 - field.offset % 32 - field.bits) & ((1ULL << field.bits) - 1);
}

inline void put(u8* base, Field field, u64 value) {
  u8* at = base + std::size_t{field.offset} / 32 * 4;
  if (field.bits == 64) {
    store32(at, value >> 32);
    store32(at + 4, value);
    return;
  }
  const unsigned shift = 32 - field.offset % 32 - field.bits;
  const u32 mask = ((1ULL << field.bits) - 1) << shift;
  store32(at, (load32(at) & ~mask) | (value << shift & mask));
}

inline void add(u8* base, Field field, u64 amount = 1) { put(base, field, get(base, field) + amount); }

/// Finds a.b.c in a layout, or throws. A counter that is split in NAME_high and NAME_low goes by NAME.
Field find_field(const std::string& layout, const std::string& path);

/// Throws if there is none.
u32 find_opcode(const std::string& name);
std::string opcode_name(u32 opcode);
