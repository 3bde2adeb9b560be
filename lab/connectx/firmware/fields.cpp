#include "firmware/fields.hpp"

#include <stdexcept>

Field find_field(const std::string& layout, const std::string& path) {
  const std::string name = path.substr(0, path.find('.'));
  const std::string high = name + "_high";
  for (const named_field* each = named_fields; each->name; ++each) {
    if (layout != each->layout) continue;
    if (high == each->name) return {each->offset, 64};
    if (name != each->name) continue;
    if (name == path) return {each->offset, each->bits};
    const Field inner = find_field(each->type, path.substr(name.size() + 1));
    return {each->offset + inner.offset, inner.bits};
  }
  throw std::runtime_error("mlx5_ifc.h has no " + layout + "." + name);
}

u32 find_opcode(const std::string& name) {
  for (const named_opcode* each = named_opcodes; each->name; ++each) {
    if (name == each->name) return each->opcode;
  }
  throw std::runtime_error("no such opcode: " + name);
}

std::string opcode_name(u32 opcode) {
  for (const named_opcode* each = named_opcodes; each->name; ++each) {
    if (each->opcode == opcode) return each->name;
  }
  return std::to_string(opcode);
}
