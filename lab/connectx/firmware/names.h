// The kernel's description of the firmware interface, and the tables that names.awk makes of it.
#pragma once

typedef unsigned char u8;
#define BIT(n) (1UL << (n))
#define BIT_ULL(n) (1ULL << (n))
#define DECLARE_FLEX_ARRAY(type, name) type name[0]
#include <mlx5_ifc.h>

struct named_field {
  const char *layout, *name, *type;
  unsigned offset, bits;
};
struct named_opcode {
  const char* name;
  unsigned opcode;
};
extern const struct named_field named_fields[];
extern const struct named_opcode named_opcodes[];
