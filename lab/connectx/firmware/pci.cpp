// Configuration space: each NIC is one function below a root port of its own.
#include <fcntl.h>
#include <linux/pci_regs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <algorithm>
#include <stdexcept>

#include "model.hpp"

namespace {

constexpr u64 kBarSize = 8 << 20, kAddressSpace = 1ULL << 36;
constexpr unsigned kExpress = 0x60, kMsix = 0x9c, kGateway = 0xc0;
constexpr unsigned kSpace = kGateway + 4, kTicket = kGateway + 8, kLock = kGateway + 12, kPlace = kGateway + 16,
                   kData = kGateway + 20;
int bus;

void define(ram_pci_slot& slot, unsigned offset, u32 value, u32 writable = 0) {
  memcpy(slot.config + offset, &value, 4);
  memcpy(slot.writable + offset, &writable, 4);
}

ram_pci_slot* add_function(unsigned position, u32 address, u32 id, u32 class_code, unsigned type, unsigned next) {
  ram_pci_slot& slot = ((ram_pci_slot*)(memory + RAM_PCI_BASE))[position];
  slot.address = address;
  slot.present = 1;
  define(slot, PCI_VENDOR_ID, id);
  define(slot, PCI_COMMAND, PCI_STATUS_CAP_LIST << 16 | PCI_COMMAND_MEMORY, 0x546);
  define(slot, PCI_CLASS_REVISION, class_code << 8);
  define(slot, PCI_CAPABILITY_LIST, kExpress);
  define(slot, kExpress, (type << 4 | 2) << 16 | next << 8 | PCI_CAP_ID_EXP);
  define(slot, kExpress + PCI_EXP_DEVCAP, PCI_EXP_DEVCAP_EXT_TAG | 2);
  define(slot, kExpress + PCI_EXP_DEVCTL, PCI_EXP_DEVCTL_READRQ_4096B | 2 << 5, 0x7fff);
  define(slot, kExpress + PCI_EXP_LNKCAP, 16 << 4 | 5);
  define(slot, kExpress + PCI_EXP_LNKCAP2, 0x3e);
  set_pcie_link(slot, 5, 16);
  return &slot;
}

// Places behind the vendor gateway, by which mstreg reaches the firmware: a space, over an address in it.
constexpr u64 kChipId = 2ULL << 32 | 0xf0014, kCommand = 3ULL << 32, kMailboxSize = kCommand + 0x1000,
              kMailbox = kCommand + 0x100000;

void run_gateway_command(Nic& nic, u32 opcode) {
  alignas(8) u8 box[1024];
  for (unsigned at = 0; at < sizeof box; at += 4) store32(box + at, nic.gateway[kMailbox + at]);
  if (opcode == 0x8400) store32(box, 0xfffffeff), store32(box + 4, 0);  // capabilities
  if (opcode == 0x9001) {                                               // a register, after two TLV headers
    const size_t size = std::clamp<size_t>((load16(box + 16) & 0x7ff) * 4, 4, sizeof box - 16) - 4;
    box[2] = access_register(nic, load16(box + 4), (box[6] & 0x7f) == 2, box + 20, size) ? 0 : 4;
  }
  for (unsigned at = 0; at < sizeof box; at += 4) nic.gateway[kMailbox + at] = load32(box + at);
  nic.gateway[kCommand] = opcode << 16;
}

}  // namespace

int open_bus() {
  bus = open("/dev/ram_pci", O_RDWR);
  memory = (u8*)mmap(nullptr, kAddressSpace, PROT_READ | PROT_WRITE, MAP_SHARED, bus, 0);
  if (memory == MAP_FAILED) throw std::runtime_error("cannot map /dev/ram_pci");
  return bus;
}

void add_nic() {
  const u32 index = nics.size(), bar = RAM_PCI_BASE + (index + 1) * kBarSize;
  if (bar >= RAM_PCI_BASE + RAM_PCI_SIZE) throw std::runtime_error("no room for another NIC");
  Nic& nic = nics.emplace_back();
  nic.index = index;
  nic.bar = memory + bar;

  ram_pci_slot& port =
      *(nic.root_port = add_function(2 * index, index << 3, 0x000c1b36, 0x060400, PCI_EXP_TYPE_ROOT_PORT, 0));
  define(port, PCI_CACHE_LINE_SIZE, PCI_HEADER_TYPE_BRIDGE << 16);
  define(port, PCI_PRIMARY_BUS, (index + 1) * 0x10100, 0xffffff);
  define(port, PCI_MEMORY_BASE, ((bar + kBarSize - 1) & 0xfff00000) | bar >> 16, 0xfff0fff0);
  define(port, PCI_IO_BASE, 0xf0);  // a base above the limit: no window
  define(port, PCI_PREF_MEMORY_BASE, 0xfff0);
  define(port, 0x100, 1 << 16 | PCI_EXT_CAP_ID_ACS);
  define(port, 0x100 + PCI_ACS_CAP, 0x1f, 0x1f0000);

  ram_pci_slot& function = *(
      nic.function = add_function(2 * index + 1, (index + 1) << 8, 0x102115b3, 0x020700, PCI_EXP_TYPE_ENDPOINT, kMsix));
  define(function, PCI_BASE_ADDRESS_0, bar | PCI_BASE_ADDRESS_MEM_TYPE_64, u32(-kBarSize));
  define(function, PCI_BASE_ADDRESS_1, 0, ~0U);
  define(function, PCI_SUBSYSTEM_VENDOR_ID, 0x004115b3);
  define(function, kMsix, 63 << 16 | kGateway << 8 | PCI_CAP_ID_MSIX, 0xc0000000);
  define(function, kMsix + PCI_MSIX_TABLE, 0x4000);
  define(function, kMsix + PCI_MSIX_PBA, 0x5000);
  define(function, kGateway, 0x18 << 16 | PCI_CAP_ID_VNDR);
  define(function, kSpace, 3 << 28, 0xffff);  // every space exists, and kPlace starts as its size
  define(function, kTicket, 1);
  define(function, kLock, 0, ~0U);
  define(function, kPlace, 64, ~0U);
  define(function, kData, 0, ~0U);
  define(function, 0x100, 1 << 16 | PCI_EXT_CAP_ID_ERR);
  nic.gateway = {{kChipId, 0x218}, {kMailboxSize, 0x340}};
  reset(nic);
}

void set_pcie_link(ram_pci_slot& slot, unsigned generation, unsigned width) {
  define(slot, kExpress + PCI_EXP_LNKCTL, (width << 4 | generation) << 16);
}

void raise_interrupt(Nic& nic, unsigned vector) { ioctl(bus, RAM_PCI_INTERRUPT, nic.function->address << 16 | vector); }

bool poll_gateway(Nic& nic) {
  if (!__atomic_exchange_n(&nic.function->written[kPlace / 4], 0, __ATOMIC_ACQUIRE)) return false;
  u32* config = (u32*)nic.function->config;
  const u32 request = config[kPlace / 4], space = config[kSpace / 4] & 0xffff, kWrite = 1U << 31;
  const u64 place = u64(space) << 32 | (request & 0x3fffffff);
  if (request & kWrite)
    nic.gateway[place] = config[kData / 4];
  else
    config[kData / 4] = nic.gateway[place];
  if (request & kWrite && place == kCommand && config[kData / 4] & 1) run_gateway_command(nic, config[kData / 4] >> 16);
  // The flag flips when the access is done. The driver's crash dump (space 7) also expects the next address.
  __atomic_store_n(&config[kPlace / 4], (request ^ kWrite) + (space == 7 ? 4 : 0), __ATOMIC_RELEASE);
  return true;
}
