// The kernel's description of the firmware interface, and the tables that names.awk makes of it. Both C and C++.
#pragma once

// What mlx5_ifc.h expects of the kernel's other headers.
typedef unsigned char u8;  // NOLINT(modernize-use-using)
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

// Each ends with a row that has no name.
extern const struct named_field named_fields[];
extern const struct named_opcode named_opcodes[];
