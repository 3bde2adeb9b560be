#include "collector/netdev/qos.hpp"

#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>
#include <sys/socket.h>

#include <tuple>

#include "catalog/counter_table.hpp"
#include "collector/netlink/attributes.hpp"
#include "collector/netlink/socket.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {
namespace {

std::optional<unsigned> read_priority_mask(const std::string& folder) {
  unsigned mask = 0;
  for (int priority = 0; priority < kPriorities; ++priority) {
    const auto enabled = read_number(folder + '/' + std::to_string(priority));
    if (!enabled) return std::nullopt;
    mask |= (*enabled != 0 ? 1U : 0U) << priority;
  }
  return mask;
}

void add_dscp_entry(std::string_view entry, Qos& qos) {
  const auto app = Attribute{0, entry}.as<dcb_app>();
  if (!app || app->selector != IEEE_8021QAZ_APP_SEL_DSCP) return;
  if (app->protocol >= kDscpValues || app->priority >= kPriorities) return;
  // An entry changes one DSCP, and the others keep the firmware's map, which the kernel does not report.
  while (qos.dscp_priority.size() < kDscpValues) {
    qos.guessed_dscps |= std::uint64_t{1} << qos.dscp_priority.size();
    qos.dscp_priority.push_back(static_cast<int>(qos.dscp_priority.size() / kPriorities));
  }
  qos.guessed_dscps &= ~(std::uint64_t{1} << app->protocol);
  qos.dscp_priority[app->protocol] = app->priority;
}

}  // namespace

void parse_dcb_reply(std::string_view payload, Qos& qos) {
  if (payload.size() < sizeof(dcbmsg)) return;
  for_each_attribute(payload.substr(sizeof(dcbmsg)), [&](const Attribute& ieee) {
    if (ieee.type != DCB_ATTR_IEEE) return;
    for_each_attribute(ieee.bytes, [&](const Attribute& a) {
      if (const auto pfc = a.type == DCB_ATTR_IEEE_PFC ? a.as<ieee_pfc>() : std::nullopt) qos.pfc_mask = pfc->pfc_en;
    });
    for_each_entry(ieee.bytes, DCB_ATTR_IEEE_APP_TABLE, [&](std::string_view entry) { add_dscp_entry(entry, qos); });
  });
}

void query_dcb(const std::string& interface, Qos& qos) {
  auto socket = NetlinkSocket::open(NETLINK_ROUTE);
  if (!socket) return;
  const dcbmsg header{.dcb_family = AF_UNSPEC, .cmd = DCB_CMD_IEEE_GET};
  NetlinkRequest request("DCB_CMD_IEEE_GET " + interface, RTM_GETDCB, 0);
  request.header({reinterpret_cast<const char*>(&header), sizeof header}).text(DCB_ATTR_IFNAME, interface);
  // Many drivers have no DCB; the settings then stay unknown.
  std::ignore = socket->exchange(request, [&](std::string_view payload) { parse_dcb_reply(payload, qos); });
}

void read_ecn(const std::string& interface_path, Qos& qos) {
  qos.ecn_sender_mask = read_priority_mask(interface_path + "/ecn/roce_rp/enable");
  qos.ecn_receiver_mask = read_priority_mask(interface_path + "/ecn/roce_np/enable");
}

}  // namespace rdmatop::collector
