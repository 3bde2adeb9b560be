#include "collector/netlink/devlink.hpp"

#include <linux/devlink.h>

#include <cerrno>

#include "collector/netlink/attributes.hpp"
#include "collector/netlink/generic.hpp"

namespace rdmatop::collector {
namespace {

void add_reporter_attribute(const Attribute& a, HealthReporter& reporter) {
  constexpr std::uint64_t kLatestTime = INT64_MAX;
  if (a.type == DEVLINK_ATTR_HEALTH_REPORTER_NAME) reporter.name = a.text();
  if (a.type == DEVLINK_ATTR_HEALTH_REPORTER_STATE) reporter.in_error = a.u8().value_or(0) != 0;
  if (a.type == DEVLINK_ATTR_HEALTH_REPORTER_ERR_COUNT) reporter.errors = a.u64().value_or(0);
  if (a.type == DEVLINK_ATTR_HEALTH_REPORTER_RECOVER_COUNT) reporter.recoveries = a.u64().value_or(0);
  if (a.type == DEVLINK_ATTR_HEALTH_REPORTER_DUMP_TS_NS && a.u64() > 0U && a.u64() < kLatestTime)
    reporter.dumped_at = WallTime(Duration(*a.u64()));
}

}  // namespace

std::optional<HealthReporter> parse_health_reporter(std::string_view payload) {
  HealthReporter reporter;
  bool on_pci = false;
  for_each_attribute(generic_attributes(payload), [&](const Attribute& a) {
    if (a.type == DEVLINK_ATTR_BUS_NAME) on_pci = a.text() == "pci";
    if (a.type == DEVLINK_ATTR_DEV_NAME) reporter.pci_address = a.text();
    if (a.type == DEVLINK_ATTR_HEALTH_REPORTER)
      for_each_attribute(a.bytes, [&](const Attribute& inner) { add_reporter_attribute(inner, reporter); });
  });
  return on_pci && (reporter.name == "fw" || reporter.fatal()) ? std::optional(reporter) : std::nullopt;
}

Result<std::vector<HealthReporter>> read_health_reporters() {
  std::vector<HealthReporter> reporters;
  NetlinkSocket socket = TRY(NetlinkSocket::open(NETLINK_GENERIC));
  const Result<int> found = find_generic_family(socket, DEVLINK_GENL_NAME);
  if (!found && found.error().errno_value == ENOENT) return reporters;
  const int family = TRY(found);
  TRY(socket.exchange(generic_request("HEALTH_REPORTER_GET", family, DEVLINK_CMD_HEALTH_REPORTER_GET, NLM_F_DUMP),
                      [&](std::string_view payload) {
                        if (auto reporter = parse_health_reporter(payload)) reporters.push_back(*std::move(reporter));
                      }));
  return reporters;
}

}  // namespace rdmatop::collector
