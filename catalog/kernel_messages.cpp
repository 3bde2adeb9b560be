#include "catalog/kernel_messages.hpp"

#include <array>

#include "core/text.hpp"

namespace rdmatop {
namespace {

/// From mlx5/core/{health,events,cmd}.c and pci/pcie/aer.c, but for other drivers' links. The first match counts.
constexpr auto kernel_message_rows() {
  using enum KernelEventKind;
  using enum AdapterEvent;
  return std::to_array<KernelMessage>({
      {"link down", LinkDown},
      {"link is down", LinkDown},
      {"set down", LinkDown},
      {"link up", LinkUp},
      {"link is up", LinkUp},
      {"set active", LinkUp},
      {"cable plugged", LinkUp, CablePlugged},
      {"cable unplugged", Module},
      {"cable error", Module, CableError},
      {"high temperature", Firmware, HighTemperature},
      {"health compromised", Firmware, Stall},
      {"health issue observed", Firmware, Syndrome},
      {"firmware internal error", Firmware, Syndrome},
      {"firmware fatal", Firmware, FatalError},
      {"fatal error", Firmware, FatalError, "detected"},
      {"fatal error", Firmware},
      {"health recovery succeeded", Firmware, Recovered},
      {"health recovery failed", Firmware, FatalError},
      {"health recovery flow aborted", Firmware, FatalError},
      {"health recovery", Firmware},
      {"will cause a leak of a command resource", Firmware, CommandTimeout},
      {"failed, status", CommandFailed},
      {"create qp type", CommandFailed},
      {"pcie bus error", Pcie, PcieFatal, "(fatal)"},
      {"pcie bus error", Pcie, PcieUncorrected, "severity=uncorrect"},
      {"pcie bus error", Pcie, PcieCorrected},
      {"insufficient power on the pcie slot", Pcie, LowSlotPower},
      {"pcie bandwidth, limited by", Pcie},
  });
}

constexpr auto kKernelMessages = kernel_message_rows();

}  // namespace

const KernelMessage* find_kernel_message(std::string_view line) {
  const std::string lower = to_lower(line);
  for (const KernelMessage& row : kKernelMessages) {
    if (contains(lower, row.phrase) && contains(lower, row.second_phrase)) return &row;
  }
  return nullptr;
}

}  // namespace rdmatop
