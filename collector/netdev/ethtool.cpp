#include "collector/netdev/ethtool.hpp"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "catalog/counter_table.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop::collector {
namespace {

/// The list changes at run time (a priority gains PFC, say), and the kernel fills in as many as it then has.
constexpr std::size_t kSpareStatistics = 1024;
constexpr std::size_t kMaxStatistics = 65536;

Status ethtool_call(const std::string& interface, void* command) {
  const UniqueFd fd(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq request{};
  interface.copy(request.ifr_name, IFNAMSIZ - 1);
  request.ifr_data = static_cast<char*>(command);
  if (!fd || ::ioctl(fd.get(), SIOCETHTOOL, &request) < 0) return errno_error("ethtool on " + interface, errno);
  return {};
}

/// Makes a call whose reply is `header` followed by a list, and returns the list.
template <class Header>
Result<std::string> ethtool_list(const std::string& interface, Header& header, std::size_t list_bytes) {
  std::string buffer(sizeof header + list_bytes, '\0');
  std::memcpy(buffer.data(), &header, sizeof header);
  TRY(ethtool_call(interface, buffer.data()));
  std::memcpy(&header, buffer.data(), sizeof header);
  return buffer.erase(0, sizeof header);
}

template <class T>
T list_item(const std::string& list, std::size_t index) {
  T item;
  std::memcpy(&item, &list[index * sizeof item], sizeof item);
  return item;
}

}  // namespace

Result<std::vector<Counter>> read_ethtool_counters(const std::string& interface, const std::string& driver) {
  ethtool_sset_info sets{.cmd = ETHTOOL_GSSET_INFO, .sset_mask = 1U << ETH_SS_STATS};
  const std::string counts = TRY(ethtool_list(interface, sets, sizeof(std::uint32_t)));
  const std::size_t expected = sets.sset_mask != 0 ? list_item<std::uint32_t>(counts, 0) : 0;
  if (expected == 0 || expected > kMaxStatistics) return std::vector<Counter>();

  const std::size_t room = expected + kSpareStatistics;
  ethtool_gstrings strings{.cmd = ETHTOOL_GSTRINGS, .string_set = ETH_SS_STATS};
  const std::string labels = TRY(ethtool_list(interface, strings, room * ETH_GSTRING_LEN));
  ethtool_stats statistics{.cmd = ETHTOOL_GSTATS};
  const std::string values = TRY(ethtool_list(interface, statistics, room * sizeof(std::uint64_t)));
  if (strings.len != statistics.n_stats || strings.len > room) return errno_error("ethtool on " + interface, EAGAIN);

  std::vector<Counter> counters;
  const MonoTime now = mono_now();
  for (std::size_t i = 0; i < strings.len; ++i) {
    const char* label = &labels[i * ETH_GSTRING_LEN];
    const std::string_view name(label, ::strnlen(label, ETH_GSTRING_LEN));
    if (find_counter_spec(driver, CounterGroup::Ethtool, name).spec == nullptr) continue;
    counters.push_back(
        {CounterGroup::Ethtool, std::string(name), list_item<std::uint64_t>(values, i), ReadProblem::None, now});
  }
  return counters;
}

std::optional<bool> read_global_pause(const std::string& interface) {
  ethtool_pauseparam pause{.cmd = ETHTOOL_GPAUSEPARAM};
  if (!ethtool_call(interface, &pause)) return std::nullopt;
  return pause.rx_pause != 0 || pause.tx_pause != 0;
}

}  // namespace rdmatop::collector
