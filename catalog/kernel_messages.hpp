#pragma once

#include <string_view>

#include "core/snapshot.hpp"

namespace rdmatop {

/// What a line of the kernel log says about the adapter's health.
enum class AdapterEvent {
  None,
  FatalError,
  Stall,
  CommandTimeout,
  Syndrome,
  Recovered,
  HighTemperature,
  CableError,
  CablePlugged,
  PcieFatal,
  PcieUncorrected,
  PcieCorrected,
  LowSlotPower,
};

struct KernelMessage {
  std::string_view phrase;  ///< In lower case.
  KernelEventKind kind;
  AdapterEvent event = AdapterEvent::None;
  std::string_view second_phrase;  ///< Must be in the line too.
};

/// The row for a line about a link or a NIC; null for any other line.
const KernelMessage* find_kernel_message(std::string_view line);

}  // namespace rdmatop
