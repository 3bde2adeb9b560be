// Configuration space and interrupts. Each NIC is one function below a root port of its own.
#pragma once

#include "firmware/nic.hpp"

/// Offsets in configuration space of the vendor gateway and its words.
enum Gateway : unsigned {
  kGateway = 0xc0,
  kGatewaySpace = 0xc4,
  kGatewayCounter = 0xc8,
  kGatewaySemaphore = 0xcc,
  kGatewayAddress = 0xd0,
  kGatewayData = 0xd4,
};

/// Maps `memory`. The descriptor polls as readable after a command doorbell or a write to configuration space.
int open_bus();
Nic& add_nic();
void set_pcie_link(ram_pci_slot& slot, unsigned generation, unsigned width);
void raise_interrupt(Nic& nic, unsigned vector);
