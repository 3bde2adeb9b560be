#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/named_enum.hpp"
#include "core/time.hpp"

/// What is known of one cable: the module in our port, the bits that cross it, and the switch port at its other end.
namespace rdmatop {

/// A module's own limits for one of its monitors, in that monitor's unit.
struct ModuleLimits {
  std::optional<double> low_alarm, low_warning, high_warning, high_alarm;
};

/// The light in one direction.
struct Light {
  std::vector<double> milliwatts;  ///< For each lane. Empty where the module does not measure it.
  ModuleLimits limits;
};

/// An active cable's fibre cannot be taken out of its modules, and so cannot be cleaned.
enum class ModuleKind { Unknown, Copper, ActiveCable, Transceiver };
constexpr auto enum_names(ModuleKind) { return names("unknown", "copper", "active_cable", "transceiver"); }

struct Module {
  ModuleKind kind = ModuleKind::Unknown;
  std::string form;  ///< "OSFP"
  std::string vendor, part, serial;
  std::optional<double> celsius;
  ModuleLimits celsius_limits;
  Light rx, tx;
};

enum class FarEndSource { Unknown, Lldp, Query, File };
constexpr auto enum_names(FarEndSource) { return names("unknown", "lldp", "query", "file"); }

struct FarEnd {
  FarEndSource source = FarEndSource::Unknown;
  std::string name, port;
  std::string id;  ///< The LLDP chassis id, or the GUID.
  std::optional<std::uint64_t> lid, max_frame_bytes;
  bool remembered = false;  ///< From an earlier reading, since a link that is down has no neighbour.

  /// Neither is made printable.
  const std::string& switch_name() const { return name.empty() ? id : name; }
  std::string label() const { return switch_name() + " port " + port; }
};

/// The Far ones are the switch port's, so its receive errors are in what we send.
enum class CableCount {
  ReceivedBits,
  RawErrors,
  EffectiveErrors,
  UncorrectableBlocks,
  SentWords,
  XmitWait,
  FarSymbolErrors,
  FarRcvErrors,
  FarIntegrityErrors,
  FarRecoveries,
  FarDowns,
  FarXmitDiscards,
  FarXmitWait,
};
constexpr auto enum_names(CableCount) {
  return names("received_bits", "raw_errors", "effective_errors", "uncorrectable_blocks", "port_xmit_data",
               "port_xmit_wait", "far_symbol_error", "far_port_rcv_errors", "far_local_link_integrity_errors",
               "far_link_error_recovery", "far_link_downed", "far_port_xmit_discards", "far_port_xmit_wait");
}

/// FEC codewords in which from `low` to `high` symbols were corrected.
struct FecBin {
  unsigned low = 0, high = 0;
  std::uint64_t codewords = 0;
};

/// Since the last clearing, or between two readings. A counter that is stuck at its maximum is unknown.
struct CableCounts {
  std::array<std::optional<std::uint64_t>, kEnumNames<CableCount>.size()> by_kind;
  std::vector<std::uint64_t> lane_errors;  ///< Before FEC.
  std::vector<FecBin> histogram;

  auto& operator[](CableCount kind) { return by_kind[static_cast<std::size_t>(kind)]; }
  const auto& operator[](CableCount kind) const { return by_kind[static_cast<std::size_t>(kind)]; }
};

enum class LinkEnd { Unknown, Local, Remote };
constexpr auto enum_names(LinkEnd) { return names("unknown", "local", "remote"); }

struct LastDown {
  std::string reason, far_reason;
  LinkEnd receiver = LinkEnd::Unknown;  ///< Whose receiver gave up.
  bool commanded = false;               ///< Somebody disabled or reset one of the ends.
};

/// Each comes from a source of its own, which may be absent or need root.
enum class CablePart { FarEnd, FarCounters, Module, BitErrors, Histogram, LastDown };
constexpr auto enum_names(CablePart) {
  return names("far_end", "far_end_counters", "module", "bit_errors", "fec_histogram", "last_down");
}

struct Cable {
  std::string member;  ///< Its interface, where the port is a bond.
  MonoTime read_at;
  bool link_up = false;  ///< When it was read.
  std::optional<FarEnd> far_end;
  std::optional<Module> module;
  CableCounts counts;
  std::string down_reason;  ///< Why the link is down now.
  std::optional<LastDown> last_down;
  std::map<std::string, std::string> missing;  ///< By the name of a CablePart: why it is not known.

  void lacks(CablePart part, std::string why) { missing[std::string(name_of(part))] = std::move(why); }
  void has(CablePart part) { missing.erase(std::string(name_of(part))); }
  std::string why_missing(CablePart part) const {
    const auto found = missing.find(std::string(name_of(part)));
    return found == missing.end() ? "" : found->second;
  }
};

}  // namespace rdmatop
