// A datagram, as a reply to each request that we make.
#include <cstdint>
#include <tuple>

#include "collector/links/ethtool_link.hpp"
#include "collector/netdev/qos.hpp"
#include "collector/netlink/devlink.hpp"
#include "collector/netlink/replies.hpp"
#include "collector/netlink/socket.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rdmatop;
  using namespace rdmatop::collector;
  std::ignore = read_datagram({reinterpret_cast<const char*>(data), size}, [](std::string_view payload) {
    Resources resources;
    std::vector<TrackedObject> objects;
    std::vector<Qp> qps;
    std::vector<BoundCounters> sets;
    Qos qos;
    parse_device(payload);
    parse_port(payload);
    parse_health_reporter(payload);
    parse_totals(payload, resources);
    for (const ResourceKind kind : all_of_enum<ResourceKind>()) parse_objects(payload, kind, objects);
    parse_qps(payload, qps);
    count_by_type_and_state(qps);
    parse_hardware_counters(payload, {});
    parse_bound_counters(payload, {}, sets);
    CableCounts counts;
    add_fec_statistics(payload, counts);
    parse_dcb_reply(payload, qos);
  });
  return 0;
}
