// SPDX-License-Identifier: GPL-2.0 OR Apache-2.0
// What the module and the firmware share.
#pragma once

#include <linux/ioctl.h>
#include <linux/types.h>

// Guest RAM that lab/vm withholds from the kernel with memmap=. It starts with the slots; BARs follow.
#define RAM_PCI_BASE 0x20000000UL
#define RAM_PCI_SIZE 0x08000000UL
#define RAM_PCI_DOMAIN 1
#define RAM_PCI_SLOTS 32

// One PCI function's configuration space.
struct ram_pci_slot {
  __u8 config[4096];
  __u8 writable[4096];  // The bits that a write may change.
  __u8 written[1024];   // Set for each dword on a write, for the firmware to clear.
  __u32 present;
  __u32 address;  // bus << 8 | devfn
};

// In plain RAM one write to a doorbell would overwrite another. So each iowrite32be() to this offset of a BAR is also
// ORed into the dword after it, and makes /dev/ram_pci poll as readable.
#define RAM_PCI_DOORBELL 0x18

// The argument is address << 16 | MSI-X entry.
#define RAM_PCI_INTERRUPT _IO('r', 1)
