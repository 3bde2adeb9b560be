// SPDX-License-Identifier: GPL-2.0 OR Apache-2.0
// A PCI root bus whose functions live in RAM and are emulated by a process. For a throw-away guest only:
// mmap of /dev/ram_pci gives all physical memory (the device's DMA), a write enumerates the bus, and an
// ioctl raises an MSI-X interrupt.
#include "ram_pci.h"

#include <linux/interrupt.h>
#include <linux/io.h>
#include <linux/irq_work.h>
#include <linux/kprobes.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/poll.h>

static struct ram_pci_slot* slots;
static DECLARE_WAIT_QUEUE_HEAD(waiters);
static atomic_t pending;

static void wake(struct irq_work* work) {
  atomic_set(&pending, 1);
  wake_up(&waiters);
}
static DEFINE_IRQ_WORK(waker, wake);

static __poll_t poll_pending(struct file* file, poll_table* table) {
  poll_wait(file, &waiters, table);
  return atomic_xchg(&pending, 0) ? EPOLLIN : 0;
}

// Runs before every iowrite32be(); see RAM_PCI_DOORBELL.
static int latch_doorbell(struct kprobe* probe, struct pt_regs* registers) {
  u32 value = regs_get_kernel_argument(registers, 0);
  void* address = (void*)regs_get_kernel_argument(registers, 1);

  if (offset_in_page(address) == RAM_PCI_DOORBELL && is_vmalloc_addr(address) &&
      slow_virt_to_phys(address) - RAM_PCI_BASE < RAM_PCI_SIZE) {
    atomic_or(cpu_to_be32(value), address + 4);
    irq_work_queue(&waker);
  }
  return 0;
}

static struct ram_pci_slot* find_slot(struct pci_bus* bus, unsigned int devfn) {
  int i;

  for (i = 0; i < RAM_PCI_SLOTS; i++)
    if (slots[i].present && slots[i].address == PCI_DEVID(bus->number, devfn)) return &slots[i];
  return NULL;
}

static int read_config(struct pci_bus* bus, unsigned int devfn, int where, int size, u32* value) {
  struct ram_pci_slot* slot = find_slot(bus, devfn);
  u32 dword = slot ? READ_ONCE(((u32*)slot->config)[where / 4]) : ~0U;

  *value = dword >> where % 4 * 8 & GENMASK(size * 8 - 1, 0);
  return PCIBIOS_SUCCESSFUL;
}

static int write_config(struct pci_bus* bus, unsigned int devfn, int where, int size, u32 value) {
  struct ram_pci_slot* slot = find_slot(bus, devfn);
  u32 *dword, mask;

  if (!slot) return PCIBIOS_DEVICE_NOT_FOUND;
  dword = (u32*)slot->config + where / 4;
  mask = ((u32*)slot->writable)[where / 4] & GENMASK(size * 8 - 1, 0) << where % 4 * 8;
  WRITE_ONCE(*dword, (*dword & ~mask) | (value << where % 4 * 8 & mask));
  smp_store_release(&slot->written[where / 4], 1);
  irq_work_queue(&waker);
  return PCIBIOS_SUCCESSFUL;
}

static ssize_t enumerate(struct file* file, const char __user* text, size_t size, loff_t* position) {
  static struct pci_ops ops = {.read = read_config, .write = write_config};
  static struct pci_sysdata sysdata = {.domain = RAM_PCI_DOMAIN};
  static struct resource window = DEFINE_RES_MEM(RAM_PCI_BASE, RAM_PCI_SIZE);
  static struct resource numbers = {.end = 255, .flags = IORESOURCE_BUS};
  static struct pci_bus* bus;
  LIST_HEAD(resources);

  if (bus) return -EBUSY;
  pci_add_resource(&resources, &window);
  pci_add_resource(&resources, &numbers);
  pci_lock_rescan_remove();
  bus = pci_scan_root_bus(NULL, 0, &ops, &sysdata, &resources);
  if (bus) {
    pci_bus_claim_resources(bus);
    pci_bus_add_devices(bus);
  }
  pci_unlock_rescan_remove();
  return bus ? size : -ENODEV;
}

// The function gets ordinary x86 MSI-X vectors, so it needs no interrupt domain of its own.
static long interrupt(struct file* file, unsigned int command, unsigned long argument) {
  struct pci_dev* function;
  int irq;

  if (command != RAM_PCI_INTERRUPT) return -ENOTTY;
  function = pci_get_domain_bus_and_slot(RAM_PCI_DOMAIN, argument >> 24, argument >> 16 & 0xff);
  if (!function) return -ENODEV;
  irq = function->msix_enabled ? pci_irq_vector(function, argument & 0xffff) : -ENXIO;
  pci_dev_put(function);
  return irq < 0 ? irq : irq_inject_interrupt(irq);
}

static vm_fault_t map_page(struct vm_fault* fault) { return vmf_insert_pfn(fault->vma, fault->address, fault->pgoff); }

static int map_memory(struct file* file, struct vm_area_struct* area) {
  static const struct vm_operations_struct ops = {.fault = map_page};

  area->vm_ops = &ops;
  // Maps the first page, and marks the area as one of raw frames on every kernel version.
  return remap_pfn_range(area, area->vm_start, area->vm_pgoff, PAGE_SIZE, area->vm_page_prot);
}

static const struct file_operations operations = {
    .owner = THIS_MODULE,
    .write = enumerate,
    .poll = poll_pending,
    .unlocked_ioctl = interrupt,
    .mmap = map_memory,
};

static struct miscdevice device = {.minor = MISC_DYNAMIC_MINOR, .name = "ram_pci", .fops = &operations};

static int __init ram_pci_init(void) {
  static struct kprobe probe = {.symbol_name = "iowrite32be", .pre_handler = latch_doorbell};

  if (region_intersects(RAM_PCI_BASE, RAM_PCI_SIZE, IORESOURCE_SYSTEM_RAM, IORES_DESC_NONE) != REGION_DISJOINT)
    return -EADDRINUSE;  // memmap= is missing.
  slots = memremap(RAM_PCI_BASE, RAM_PCI_SLOTS * sizeof(*slots), MEMREMAP_WB);
  if (!slots) return -ENOMEM;
  memset(slots, 0, RAM_PCI_SLOTS * sizeof(*slots));
  return register_kprobe(&probe) ?: misc_register(&device);
}
module_init(ram_pci_init);

MODULE_DESCRIPTION("A PCI bus in RAM, for devices emulated by a process");
MODULE_LICENSE("GPL");
