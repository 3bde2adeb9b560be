#include "collector/netdev/ethtool.hpp"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>

#include "catalog/counter_table.hpp"
#include "collector/netdev/guarded_buffer.hpp"
#include "os/log.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop::collector {
namespace {

/// The list can grow between two calls, for example when a priority gains PFC. Both numbers are our choice.
constexpr std::size_t kSpareStatistics = 1024;
constexpr std::size_t kMaxStatistics = 65536;

/// Makes a call whose reply is `header` and then a list, and returns the list. The kernel does not know the size of the
/// buffer and writes the whole list, so a list that has outgrown `list_bytes` must hit a guard page.
template <class Header>
Result<std::string> ethtool_call(std::string_view name, const std::string& interface, Header& header,
                                 std::size_t list_bytes = 0) {
  const std::shared_ptr<char> buffer = guarded_buffer(sizeof header + list_bytes);
  if (!buffer) return errno_error("ethtool on " + interface, errno);
  std::memcpy(buffer.get(), &header, sizeof header);
  const UniqueFd fd(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq request{};
  interface.copy(request.ifr_name, IFNAMSIZ - 1);
  request.ifr_data = buffer.get();
  if (!fd || !logged(name, interface, [&] { return ::ioctl(fd.get(), SIOCETHTOOL, &request) >= 0; }))
    return errno_error("ethtool on " + interface, errno);
  std::memcpy(&header, buffer.get(), sizeof header);
  return std::string(buffer.get() + sizeof header, list_bytes);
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
  const std::string counts = TRY(ethtool_call("ioctl ETHTOOL_GSSET_INFO", interface, sets, sizeof(std::uint32_t)));
  const std::size_t expected = sets.sset_mask != 0 ? list_item<std::uint32_t>(counts, 0) : 0;
  if (expected == 0 || expected > kMaxStatistics) return std::vector<Counter>();

  const std::size_t room = expected + kSpareStatistics;
  ethtool_gstrings strings{.cmd = ETHTOOL_GSTRINGS, .string_set = ETH_SS_STATS};
  const std::string labels = TRY(ethtool_call("ioctl ETHTOOL_GSTRINGS", interface, strings, room * ETH_GSTRING_LEN));
  ethtool_stats statistics{.cmd = ETHTOOL_GSTATS};
  const std::string values =
      TRY(ethtool_call("ioctl ETHTOOL_GSTATS", interface, statistics, room * sizeof(std::uint64_t)));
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
  if (!ethtool_call("ioctl ETHTOOL_GPAUSEPARAM", interface, pause)) return std::nullopt;
  return pause.rx_pause != 0 || pause.tx_pause != 0;
}

}  // namespace rdmatop::collector
