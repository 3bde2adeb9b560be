#include "catalog/drivers.hpp"

#include <algorithm>
#include <map>

#include "catalog/counter_table.hpp"
#include "core/text.hpp"

namespace rdmatop {
namespace {

// mlx4 stands first, as its HCA types also start with mlx5's prefix.
constexpr DriverTraits kDrivers[] = {
    {.name = "mlx4",
     .pci_drivers = "mlx4",
     .hca_types = "MT4099 MT4100 MT4103",
     .device_names = "mlx4_",
     .mellanox = true},
    {.name = "mlx5",
     .pci_drivers = "mlx5",
     .hca_types = "MT41",
     .device_names = "mlx5_",
     .binds_counters = true,
     .adaptive_retransmission = true,
     .mellanox = true,
     .connectx = true,
     .proven_qps = kConnectXProvenQps},
    // Both map each of a QP's two queues into the process. 80 is RXE_MAX_HDR_LENGTH in the kernel's rxe_hdr.h.
    {.name = "rxe", .device_names = "rxe", .software = true, .mappings_per_qp = 2, .roce_header_bytes = 80},
    {.name = "siw", .device_names = "siw", .software = true, .mappings_per_qp = 2},
    // udev calls a device "rdmap..." when it is neither InfiniBand, RoCE nor iWARP.
    {.name = "efa", .device_names = "efa rdmap", .roce = false, .retries_exceeded_fails_qp = false},
    {.name = "ionic", .pci_drivers = "ionic", .device_names = "ionic", .binds_counters = true},
    {"bnxt_re", "bnxt", "", "bnxt"},
    {"irdma", "ice i40e idpf iavf", "I40IW", "irdma i40iw"},
    {"hns", "hns", "", "hns"},
    {"erdma", "", "", "erdma"},
    {"hfi1", "", "", "hfi"},
    {"qedr", "qede", "", "qedr"},
    {"mthca", "ib_mthca"},
    {"cxgb4", "", "", "cxgb"},
    {"mana", "", "", "mana"},
};

}  // namespace

const DriverTraits& traits_of(std::string_view driver) {
  static constexpr DriverTraits kUnknown;
  const auto* row = std::ranges::find(kDrivers, driver, &DriverTraits::name);
  return row == std::end(kDrivers) ? kUnknown : *row;
}

std::string_view driver_by(std::string_view DriverTraits::* prefixes, std::string_view text) {
  for (const DriverTraits& row : kDrivers) {
    for (const std::string_view prefix : words(row.*prefixes)) {
      if (text.starts_with(prefix)) return row.name;
    }
  }
  return {};
}

std::string_view driver_by_counters(const std::vector<std::string>& present) {
  std::map<std::string_view, std::ptrdiff_t> matches;
  for (const CounterSpec& spec : counter_table()) {
    if (spec.group != CounterGroup::Hardware || spec.driver.empty()) continue;
    matches[spec.driver] += std::ranges::count(present, spec.name);
  }
  std::string_view best;
  std::ptrdiff_t most = 2;  // Fewer could be chance.
  for (const auto& [driver, count] : matches) {
    if (count >= most) best = count > most ? driver : "";
    most = std::max(most, count);
  }
  return best;
}

std::optional<std::uint64_t> roce_mtu(std::uint64_t netdev_mtu, std::string_view driver) {
  for (std::uint64_t mtu = 4096; mtu >= 256; mtu /= 2) {
    if (netdev_mtu >= mtu + traits_of(driver).roce_header_bytes) return mtu;
  }
  return std::nullopt;
}

}  // namespace rdmatop
