// Text, as the content of each kind of file that we read from sysfs, procfs and the kernel log.
#include <cstdint>
#include <cstdlib>

#include "collector/host/kernel_log.hpp"
#include "collector/sysfs/values.hpp"
#include "core/pci_address.hpp"
#include "core/text.hpp"
#include "os/procfs.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rdmatop;
  using namespace rdmatop::collector;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  name_of(parse_port_state(text));
  name_of(parse_physical_state(text));
  parse_rate(text);
  parse_pcie_speed(text);
  parse_guid(text);
  is_pci_address(text);
  parse_forced_traffic_class(text);
  acs_redirects(text);
  Process process;
  parse_stat(text, process);
  parse_memlock_limit(text);
  parse_cgroups(text);
  parse_rdma_charge(text, "rxe0");
  if (const auto event = parse_kernel_record(text, {})) events_of_devices({*event}, {{.name = "rxe0"}}, {});
  rdmatop::parse_slurmstepd_title(text);
  if (const auto gid = Gid::parse(text); gid && Gid::parse(gid->text()) != gid) std::abort();
  if (printable(printable(text)) != printable(text)) std::abort();
  return 0;
}
