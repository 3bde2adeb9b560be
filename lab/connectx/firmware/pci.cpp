#include "firmware/pci.hpp"

#include <fcntl.h>
#include <linux/pci_regs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <cstring>
#include <stdexcept>

namespace {

constexpr u32 kBarSize = 8 << 20;
constexpr u64 kAddressSpace = 1ULL << 36;
constexpr unsigned kExpress = 0x60, kMsix = 0x9c, kExtended = 0x100;  // Where the capabilities are.

int bus;

void define(ram_pci_slot& slot, unsigned offset, u32 value, u32 writable = 0) {
  std::memcpy(slot.config + offset, &value, 4);
  std::memcpy(slot.writable + offset, &writable, 4);
}

void define_function(ram_pci_slot& slot, u32 id, u32 class_code, unsigned type, unsigned next_capability) {
  slot.present = 1;
  define(slot, PCI_VENDOR_ID, id);
  define(slot, PCI_COMMAND, PCI_STATUS_CAP_LIST << 16 | PCI_COMMAND_MEMORY, 0x546);
  define(slot, PCI_CLASS_REVISION, class_code << 8);
  define(slot, PCI_CAPABILITY_LIST, kExpress);
  define(slot, kExpress, (type << 4 | 2) << 16 | next_capability << 8 | PCI_CAP_ID_EXP);
  define(slot, kExpress + PCI_EXP_DEVCAP, PCI_EXP_DEVCAP_EXT_TAG | 2);
  define(slot, kExpress + PCI_EXP_DEVCTL, PCI_EXP_DEVCTL_READRQ_4096B | 2 << 5, 0x7fff);
  define(slot, kExpress + PCI_EXP_LNKCAP, 16 << 4 | 5);
  define(slot, kExpress + PCI_EXP_LNKCAP2, 0x3e);
  set_pcie_link(slot, 5, 16);
}

void define_root_port(ram_pci_slot& port, u32 index, u32 bar) {
  port.address = index << 3;
  define_function(port, 0x000c1b36, 0x060400, PCI_EXP_TYPE_ROOT_PORT, 0);
  define(port, PCI_CACHE_LINE_SIZE, PCI_HEADER_TYPE_BRIDGE << 16);
  define(port, PCI_PRIMARY_BUS, (index + 1) * 0x10100, 0xffffff);
  define(port, PCI_MEMORY_BASE, ((bar + kBarSize - 1) & 0xfff00000) | bar >> 16, 0xfff0fff0);
  define(port, PCI_IO_BASE, 0xf0);  // A base above the limit means no window.
  define(port, PCI_PREF_MEMORY_BASE, 0xfff0);
  define(port, kExtended, 1 << 16 | PCI_EXT_CAP_ID_ACS);
  define(port, kExtended + PCI_ACS_CAP, 0x1f, 0x1f0000);
}

void define_connectx7(ram_pci_slot& function, u32 index, u32 bar) {
  function.address = (index + 1) << 8;
  define_function(function, 0x102115b3, 0x020700, PCI_EXP_TYPE_ENDPOINT, kMsix);
  define(function, PCI_BASE_ADDRESS_0, bar | PCI_BASE_ADDRESS_MEM_TYPE_64, -kBarSize);
  define(function, PCI_BASE_ADDRESS_1, 0, ~0U);
  define(function, PCI_SUBSYSTEM_VENDOR_ID, 0x004115b3);
  define(function, kMsix, 63 << 16 | kGateway << 8 | PCI_CAP_ID_MSIX, 0xc0000000);
  define(function, kMsix + PCI_MSIX_TABLE, 0x4000);
  define(function, kMsix + PCI_MSIX_PBA, 0x5000);
  define(function, kGateway, 0x18 << 16 | PCI_CAP_ID_VNDR);
  define(function, kGatewaySpace, 3 << 28, 0xffff);  // Every space exists, and the address word starts as its size.
  define(function, kGatewayCounter, 1);
  define(function, kGatewaySemaphore, 0, ~0U);
  define(function, kGatewayAddress, 64, ~0U);
  define(function, kGatewayData, 0, ~0U);
  define(function, kExtended, 1 << 16 | PCI_EXT_CAP_ID_ERR);
}

}  // namespace

int open_bus() {
  bus = open("/dev/ram_pci", O_RDWR);
  void* mapped = mmap(nullptr, kAddressSpace, PROT_READ | PROT_WRITE, MAP_SHARED, bus, 0);
  if (mapped == MAP_FAILED) throw std::runtime_error("cannot map /dev/ram_pci");
  memory = static_cast<u8*>(mapped);
  return bus;
}

Nic& add_nic() {
  const std::size_t index = nics.size();
  const u64 bar = RAM_PCI_BASE + (index + 1) * kBarSize;
  if (bar >= RAM_PCI_BASE + RAM_PCI_SIZE) throw std::runtime_error("no room for another NIC");
  Nic& nic = nics.emplace_back();
  nic.index = index;
  nic.bar = memory + bar;
  nic.root_port = reinterpret_cast<ram_pci_slot*>(memory + RAM_PCI_BASE) + 2 * index;
  nic.function = nic.root_port + 1;
  define_root_port(*nic.root_port, index, bar);
  define_connectx7(*nic.function, index, bar);
  return nic;
}

void set_pcie_link(ram_pci_slot& slot, unsigned generation, unsigned width) {
  define(slot, kExpress + PCI_EXP_LNKCTL, (width << 4 | generation) << 16);
}

void raise_interrupt(Nic& nic, unsigned vector) { ioctl(bus, RAM_PCI_INTERRUPT, nic.function->address << 16 | vector); }
