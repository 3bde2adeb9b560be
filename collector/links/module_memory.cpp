#include "collector/links/module_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace rdmatop::collector {
namespace {

enum class MemoryMap { Sff8472, Sff8636, Cmis };

struct ModuleForm {
  unsigned identifier;
  std::string_view name;
  MemoryMap map;
  std::size_t lanes;
};

constexpr auto kModuleForms = std::to_array<ModuleForm>({{0x03, "SFP", MemoryMap::Sff8472, 1},
                                                         {0x0c, "QSFP", MemoryMap::Sff8636, 4},
                                                         {0x0d, "QSFP+", MemoryMap::Sff8636, 4},
                                                         {0x11, "QSFP28", MemoryMap::Sff8636, 4},
                                                         {0x18, "QSFP-DD", MemoryMap::Cmis, 8},
                                                         {0x19, "OSFP", MemoryMap::Cmis, 8},
                                                         {0x1b, "DSFP", MemoryMap::Cmis, 2},
                                                         {0x1e, "QSFP (CMIS)", MemoryMap::Cmis, 4},
                                                         {0x1f, "SFP-DD", MemoryMap::Cmis, 2},
                                                         {0x20, "SFP (CMIS)", MemoryMap::Cmis, 1}});

constexpr unsigned kNoSeparableConnector = 0x23;
constexpr unsigned kFirstCopperTechnology = 0x0a;

/// Bytes of one page, by their offsets in the module. Empty where they could not be read.
class ModuleBytes {
 public:
  ModuleBytes(const ModuleMemory& memory, unsigned page, unsigned offset, unsigned length)
      : first_(offset), bytes_(memory(page, offset, length).value_or("")) {
    if (bytes_.size() != length) bytes_.clear();
  }

  explicit operator bool() const { return !bytes_.empty(); }
  unsigned byte(unsigned offset) const { return *this ? static_cast<unsigned char>(bytes_.at(offset - first_)) : 0; }
  bool bit(unsigned offset, unsigned number) const { return (byte(offset) >> number & 1U) != 0; }
  unsigned word(unsigned offset) const { return byte(offset) << 8 | byte(offset + 1); }
  double celsius(unsigned offset) const { return static_cast<std::int16_t>(word(offset)) / 256.0; }
  double milliwatts(unsigned offset) const { return word(offset) / 10000.0; }
  std::string text(unsigned offset) const { return *this ? padded_text(bytes_.substr(offset - first_, 16)) : ""; }

  /// Some modules leave their limits blank, as zeros or as ones.
  ModuleLimits limits(unsigned offset, double (ModuleBytes::*value)(unsigned) const) const {
    const auto at = [&](unsigned position) { return (this->*value)(offset + 2 * position); };
    ModuleLimits limits;
    if (at(1) < at(0)) limits = {.low_alarm = at(1), .high_alarm = at(0)};
    if (limits.low_alarm && at(1) <= at(3) && at(3) < at(2) && at(2) <= at(0)) {
      limits.low_warning = at(3);
      limits.high_warning = at(2);
    }
    return limits;
  }

  /// Not every module that measures light says so.
  std::vector<double> lanes(unsigned offset, std::size_t count, bool advertised) const {
    std::vector<double> values;
    for (unsigned lane = 0; *this && lane < count; ++lane) values.push_back(milliwatts(offset + 2 * lane));
    if (!advertised && std::ranges::all_of(values, [](double value) { return value == 0; })) values.clear();
    return values;
  }

 private:
  unsigned first_;
  std::string bytes_;
};

ModuleKind optical_kind(unsigned connector) {
  return connector == kNoSeparableConnector ? ModuleKind::ActiveCable : ModuleKind::Transceiver;
}

void decode_sfp(const ModuleMemory& memory, Module& module) {
  const ModuleBytes id(memory, 0, 0, 84);
  if (id)
    module.kind = id.bit(8, 2) ? ModuleKind::Copper : id.bit(8, 3) ? ModuleKind::ActiveCable : optical_kind(id.byte(2));
  module.vendor = id.text(20);
  module.part = id.text(40);
  module.serial = id.text(68);
}

/// Bytes 3 to 21 are its flags.
void decode_sff8636(const ModuleMemory& memory, unsigned status, std::size_t lanes, Module& module) {
  const bool flat = (status & 4U) != 0, ready = (status & 1U) == 0;
  const ModuleBytes id(memory, 0, 128, 96);
  const bool copper = id.byte(147) >> 4 >= kFirstCopperTechnology;
  if (id) module.kind = copper ? ModuleKind::Copper : optical_kind(id.byte(130));
  module.vendor = id.text(148);
  module.part = id.text(168);
  module.serial = id.text(196);
  if (!ready || (copper && flat)) return;
  const ModuleBytes monitors(memory, 0, 22, 36);
  if (monitors.word(22) != 0) module.celsius = monitors.celsius(22);
  if (!copper) {
    module.rx.milliwatts = monitors.lanes(34, lanes, module.kind == ModuleKind::Transceiver && id.bit(220, 3));
    module.tx.milliwatts = monitors.lanes(50, lanes, id.bit(220, 2));
  }
  if (flat) return;
  const ModuleBytes limits(memory, 3, 128, 72);
  module.celsius_limits = limits.limits(128, &ModuleBytes::celsius);
  if (copper) return;
  module.rx.limits = limits.limits(176, &ModuleBytes::milliwatts);
  module.tx.limits = limits.limits(192, &ModuleBytes::milliwatts);
}

/// Bytes 4 to 13 are its flags, and so are bytes 134 to 153 of page 0x11.
void decode_cmis(const ModuleMemory& memory, unsigned status, std::size_t lanes, Module& module) {
  constexpr unsigned kLastCopperTechnology = 0x0f;
  const bool flat = (status & 0x80U) != 0;
  const ModuleBytes id(memory, 0, 128, 96);
  const bool copper = flat || (id.byte(212) >= kFirstCopperTechnology && id.byte(212) <= kLastCopperTechnology);
  if (id) module.kind = copper ? ModuleKind::Copper : optical_kind(id.byte(203));
  module.vendor = id.text(129);
  module.part = id.text(148);
  module.serial = id.text(166);
  if (flat) return;
  if (const ModuleBytes monitors(memory, 0, 14, 2); monitors.word(14) != 0) module.celsius = monitors.celsius(14);
  const ModuleBytes limits(memory, 2, 128, 72);
  module.celsius_limits = limits.limits(128, &ModuleBytes::celsius);
  if (copper) return;
  // Byte 210 has a bit for each lane that the module lacks.
  while (lanes > 1 && id.bit(210, lanes - 1)) --lanes;
  const ModuleBytes offered(memory, 1, 160, 1), light(memory, 0x11, 154, 48);
  module.tx = {light.lanes(154, lanes, offered.bit(160, 1)), limits.limits(176, &ModuleBytes::milliwatts)};
  module.rx = {light.lanes(186, lanes, offered.bit(160, 2)), limits.limits(192, &ModuleBytes::milliwatts)};
}

}  // namespace

Result<Module> decode_module(const ModuleMemory& memory) {
  const std::string head = TRY(memory(0, 0, 3));
  if (head.size() != 3) return Error{"the module's answer was cut short"};
  const unsigned identifier = static_cast<unsigned char>(head[0]), status = static_cast<unsigned char>(head[2]);
  const auto* form = std::ranges::find(kModuleForms, identifier, &ModuleForm::identifier);
  if (form == kModuleForms.end()) return Error{fmt::format("a module of type {:#04x} is not decoded", identifier)};
  Module module{.form = std::string(form->name)};
  if (form->map == MemoryMap::Sff8472) decode_sfp(memory, module);
  if (form->map == MemoryMap::Sff8636) decode_sff8636(memory, status, form->lanes, module);
  if (form->map == MemoryMap::Cmis) decode_cmis(memory, status, form->lanes, module);
  return module;
}

}  // namespace rdmatop::collector
