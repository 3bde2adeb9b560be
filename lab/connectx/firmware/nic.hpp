// The state of a NIC.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "firmware/objects.hpp"
#include "module/ram_pci.h"

inline constexpr std::size_t kPageSize = 4096;

/// What a command answers.
struct Answer {
  u8 status;
  u32 syndrome;
};

/// Ways in which a NIC is wrong without saying so.
enum class Defect {
  CorruptsData,
  MixesUpSrqs,
  NamesWrongQp,
  FindsNoReceive,
  RefusesAccl,
  IgnoresAccl,
  ChangesMoreAccl
};

/// What control commands planted, and `mend` ends.
struct Faults {
  bool all_hang = false, health_stalled = false;
  std::set<u32> hanging;          ///< Opcodes.
  std::map<u32, Answer> failing;  ///< By opcode.
  u64 command_delay = 0;
  std::set<Defect> defects;
  std::optional<u32> lost_flow;  ///< The flow label of packets that never arrive.
};

/// What profiles set, and `save` keeps.
struct Settings {
  /// Capabilities, registers and counters, by the name of their layout in mlx5_ifc.h; NAME@N for one of several.
  std::map<std::string, std::array<u8, kPageSize>> pages;
  std::map<u32, std::string> registers;  ///< The page of each register id.
  std::map<u32, u64> limits;             ///< By the opcode that creates the objects.
  bool black_hole = false;
  u32 rail = 0;    ///< Ports on different rails do not reach each other.
  u16 subnet = 0;  ///< The end of an InfiniBand port's subnet prefix.
};

struct Saved {
  Settings settings;
  ram_pci_slot function, root_port;
  u32 command_timeout;
};

struct CommandQueue {
  u64 address = 0;
  u32 rung = 0;  ///< A bit for each slot that waits for an answer.
  std::array<u64, 32> rung_at{};
  u64 next_due = 0;  ///< When a delayed command is answered.
};

struct Nic : Objects, Settings {
  unsigned index;
  ram_pci_slot *function, *root_port;
  u8* bar;
  std::map<u64, u32> gateway;  ///< The words behind the vendor gateway.
  CommandQueue command_queue;
  std::map<std::pair<u32, u32>, u64> command_counts;  ///< By opcode, and register or 0.
  std::vector<std::pair<u32, u32>> accl_writes;       ///< The first two words of each write to ROCE_ACCL.
  bool cable = true, enabled = true;
  Faults faults;
  std::optional<Saved> saved;
  bool driver_changed = false;  ///< Since `save`, in a way that only a restart of the driver undoes.

  u8* page(const std::string& name) { return pages[name].data(); }
  u8* counter_set(u32 id) {
    return page(id == port_counter_set ? "query_q_counter_out" : "query_q_counter_out@" + std::to_string(id));
  }
  bool ethernet() { return GET(cmd_hca_cap, page("cmd_hca_cap"), port_type) == 1; }
  bool has(Defect defect) const { return faults.defects.contains(defect); }
  bool link_up() const { return cable && enabled; }
};

inline std::deque<Nic> nics;

/// Microseconds, read once in each round of polling.
inline u64 now;
