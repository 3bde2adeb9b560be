// One firmware command, and the functions that execute each group of opcodes.
#pragma once

#include <optional>

#include "firmware/nic.hpp"

enum Status : u8 {
  kOk,
  kInternalError,
  kBadOpcode,
  kBadParameter,
  kBadResource = 5,
  kLimitsExceeded = 8,
  kBadQpState = 0x10,
};

struct Command {
  u32 opcode;
  u32 number;  ///< Of the object that it names or creates, or of the register.
  const u8* in;
  std::size_t in_size;
  u8* out;

  /// The list of pages that starts at `list` and runs to the command's end.
  Buffer pages(const u8* list, unsigned page_shift, u64 offset_in_64ths = 0) const;
  Ring work_queue(const u8* wq, unsigned record_offset) const;
};

/// Applies planted failures and limits, numbers new objects, and executes the command.
Answer execute(Nic& nic, Command command);

// Each gives nothing for an opcode of another group, and throws std::out_of_range for an object that does not exist.
std::optional<Status> execute_on_device(Nic& nic, const Command& command);
std::optional<Status> execute_on_vport(Nic& nic, const Command& command);
std::optional<Status> execute_on_resource(Nic& nic, const Command& command);
std::optional<Status> execute_on_qp(Nic& nic, const Command& command);
std::optional<Status> execute_on_netdev(Nic& nic, const Command& command);
