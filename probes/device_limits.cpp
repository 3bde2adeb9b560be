#include "probes/device_limits.hpp"

#include "probes/verbs/owners.hpp"

namespace rdmatop::probes {

Result<DeviceLimits> query_device_limits(const std::string& device) {
  const Owned<ibv_context> context = TRY(open_device(device));
  ibv_device_attr attributes{};
  if (const int failed = ibv_query_device(context.get(), &attributes)) return errno_error("ibv_query_device", failed);

  DeviceLimits limits;
  for (const auto& [kind, most] : {std::pair{ResourceKind::Qp, attributes.max_qp},
                                   {ResourceKind::Cq, attributes.max_cq},
                                   {ResourceKind::Mr, attributes.max_mr},
                                   {ResourceKind::Pd, attributes.max_pd},
                                   {ResourceKind::Srq, attributes.max_srq}}) {
    if (most > 0) limits.most[kind] = most;
  }
  for (int number = 1; number <= attributes.phys_port_cnt; ++number) {
    ibv_port_attr port{};
    if (ibv_query_port(context.get(), number, &port) == 0 && port.active_mtu >= IBV_MTU_256) {
      limits.active_mtu_by_port[number] = mtu_bytes(port.active_mtu);
    }
  }
  return limits;
}

}  // namespace rdmatop::probes
