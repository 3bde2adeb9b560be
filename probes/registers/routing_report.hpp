#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/result.hpp"
#include "core/routing.hpp"

/// What `rdmatop ar` finds and does.
namespace rdmatop {

/// By field name. No value: the firmware lacks the field. No entry: it was not read.
using AcclValues = std::map<std::string, std::optional<std::uint64_t>>;

struct NicRouting {
  std::string name;
  std::string pci;  ///< Empty where unknown.
  /// A ConnectX on Ethernet, or a device that may be one.
  bool has_register = false;
  AdaptiveRouting adaptive_routing = AdaptiveRouting::Unknown;
  Error why;  ///< Why the state is neither on nor off.
  AcclValues fields;
  std::map<std::string, std::uint64_t> rows;  ///< All that the tool printed, known to us or not.
  std::string part_of;                        ///< For a PCI function that has no RDMA device: the device that spans it.

  RoutingState state(WallTime read_at) const;
  /// Whether it is as expected; unknown where it could not be read or has no such register.
  std::optional<bool> meets(bool expect_on) const;
};

/// For one field, the NICs that have each value.
using NicsByValue = std::map<std::optional<std::uint64_t>, std::vector<std::string>>;
NicsByValue nics_by_value(const std::vector<NicRouting>& nics, const std::string& field);

struct FieldChange {
  std::string field;
  std::uint64_t from = 0;
  std::uint64_t to = 0;

  bool operator==(const FieldChange&) const = default;
};

/// `Planned` has not been tried: a dry run, or an earlier NIC failed.
enum class WriteOutcome { Unchanged, Planned, Written, Failed };
constexpr auto enum_names(WriteOutcome) { return names("unchanged", "planned", "written", "failed"); }

struct NicChange {
  NicRouting nic;  ///< As last read.
  std::vector<FieldChange> changes;
  WriteOutcome outcome = WriteOutcome::Unchanged;
  std::string tool_command;  ///< What does the write, for people.
  /// What may now differ from before, as changes that would put it back.
  std::vector<FieldChange> undo;
};

struct RoutingChange {
  std::vector<NicChange> nics;
  bool dry_run = false;
  std::vector<std::string> undo_commands;

  bool has(WriteOutcome outcome) const;
};

inline constexpr std::string_view kRoutingChangeCaveat =
    "A change applies to QPs created after it, not to those that exist, and ends at reboot. Adaptive routing also "
    "needs switches and peers that support it, which rdmatop has not checked.";

}  // namespace rdmatop
