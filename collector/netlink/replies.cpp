#include "collector/netlink/replies.hpp"

#include <rdma/ib_user_ioctl_verbs.h>

#include <algorithm>
#include <climits>

#include "collector/netlink/attributes.hpp"

namespace rdmatop::collector {
namespace {

/// For enums whose values are the kernel's numbers plus `offset`, with Unknown at 0.
template <NamedEnum E>
E from_kernel_number(std::optional<std::uint8_t> number, unsigned offset = 0) {
  return number && *number + offset < kEnumNames<E>.size() ? static_cast<E>(*number + offset) : E::Unknown;
}

QpType qp_type_of(std::uint8_t number) {
  switch (number) {
    // Only the kernel creates these two types, so its user headers do not name them.
    case 0: return QpType::Smi;
    case 1: return QpType::Gsi;
    case IB_UVERBS_QPT_RC: return QpType::Rc;
    case IB_UVERBS_QPT_UC: return QpType::Uc;
    case IB_UVERBS_QPT_UD: return QpType::Ud;
    case IB_UVERBS_QPT_RAW_PACKET: return QpType::RawPacket;
    case IB_UVERBS_QPT_XRC_INI: return QpType::XrcIni;
    case IB_UVERBS_QPT_XRC_TGT: return QpType::XrcTgt;
    case IB_UVERBS_QPT_DRIVER: return QpType::Driver;
    default: return QpType::Unknown;
  }
}

/// Some kernels send 0 for a thread that we cannot see.
std::optional<int> thread_of(const Attribute& attribute) {
  const std::uint32_t id = attribute.u32().value_or(0);
  return id > 0 && id <= INT_MAX ? std::optional(static_cast<int>(id)) : std::nullopt;
}

std::optional<Qp> parse_qp(std::string_view entry) {
  Qp qp;
  std::optional<std::uint32_t> qpn;
  bool driver_type = false;
  for_each_attribute(entry, [&](const Attribute& a) {
    switch (a.type) {
      case RDMA_NLDEV_ATTR_RES_LQPN: qpn = a.u32(); break;
      case RDMA_NLDEV_ATTR_PORT_INDEX: qp.port = a.u32(); break;
      case RDMA_NLDEV_ATTR_RES_RQPN: qp.remote_qpn = a.u32(); break;
      case RDMA_NLDEV_ATTR_RES_RQ_PSN: qp.receive_psn = a.u32(); break;
      case RDMA_NLDEV_ATTR_RES_SQ_PSN: qp.send_psn = a.u32(); break;
      case RDMA_NLDEV_ATTR_RES_TYPE: qp.type = a.u8() ? qp_type_of(*a.u8()) : QpType::Unknown; break;
      case RDMA_NLDEV_ATTR_RES_STATE: qp.state = from_kernel_number<QpState>(a.u8(), 1); break;
      case RDMA_NLDEV_ATTR_RES_PDN: qp.pdn = a.u32(); break;
      case RDMA_NLDEV_ATTR_RES_PID: qp.pid = thread_of(a); break;
      case RDMA_NLDEV_ATTR_RES_KERN_NAME: qp.kernel_module = a.text(); break;
      case kAttrResSubtype:
        qp.subtype = a.text();
        driver_type = true;
        break;
      default: break;
    }
  });
  if (!qpn) return std::nullopt;
  qp.qpn = *qpn;
  if (driver_type) qp.type = QpType::Driver;
  return qp;
}

std::uint64_t count_attached_qps(std::string_view entry) {
  std::uint64_t count = 0;
  for_each_entry(entry, RDMA_NLDEV_ATTR_RES_QP, [&](std::string_view range) {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    for_each_attribute(range, [&](const Attribute& a) {
      if (a.type == RDMA_NLDEV_ATTR_MIN_RANGE) first = a.u32().value_or(0);
      if (a.type == RDMA_NLDEV_ATTR_MAX_RANGE) last = a.u32().value_or(0);
    });
    count += last > first ? last - first + 1 : 1;
  });
  return count;
}

TrackedObject parse_object(std::string_view entry, ResourceKind kind) {
  TrackedObject object;
  for_each_attribute(entry, [&](const Attribute& a) {
    switch (a.type) {
      case RDMA_NLDEV_ATTR_RES_CTXN: object.ctxn = a.u32(); break;
      case RDMA_NLDEV_ATTR_RES_PDN: object.pdn = a.u32(); break;
      case RDMA_NLDEV_ATTR_RES_SRQN: object.srqn = a.u32(); break;
      case RDMA_NLDEV_ATTR_RES_PID: object.thread = thread_of(a); break;
      case RDMA_NLDEV_ATTR_RES_KERN_NAME: object.kernel_module = a.text(); break;
      case RDMA_NLDEV_ATTR_RES_USECNT: object.use_count = a.u64().value_or(0); break;
      case RDMA_NLDEV_ATTR_RES_MRLEN: object.bytes = a.u64().value_or(0); break;
      case RDMA_NLDEV_ATTR_RES_TYPE: object.srq_type = a.u8().value_or(0); break;
      default: break;
    }
  });
  if (kind == ResourceKind::Srq) object.attached_qps = count_attached_qps(entry);
  return object;
}

/// Visits each entry of a table of names and 64-bit values.
template <class Visit>
void for_each_named_value(std::string_view payload, int table, int name_type, int value_type, Visit visit) {
  for_each_entry(payload, table, [&](std::string_view entry) {
    std::string name;
    std::optional<std::uint64_t> value;
    for_each_attribute(entry, [&](const Attribute& a) {
      if (a.type == name_type) name = a.text();
      if (a.type == value_type) value = a.u64();
    });
    if (!name.empty() && value) visit(std::move(name), *value);
  });
}

}  // namespace

std::optional<NetlinkDevice> parse_device(std::string_view payload) {
  constexpr std::uint32_t kMaxPorts = 255;
  NetlinkDevice device;
  std::optional<std::uint32_t> index;
  for_each_attribute(payload, [&](const Attribute& a) {
    if (a.type == RDMA_NLDEV_ATTR_DEV_INDEX) index = a.u32();
    if (a.type == RDMA_NLDEV_ATTR_DEV_NAME) device.name = a.text();
    if (a.type == kAttrParentName) device.parent = a.text();
    if (a.type == RDMA_NLDEV_ATTR_NODE_GUID) device.node_guid = a.u64();
    if (a.type == RDMA_NLDEV_ATTR_PORT_INDEX) device.ports = static_cast<int>(std::min(a.u32().value_or(0), kMaxPorts));
  });
  if (!index || device.name.empty()) return std::nullopt;
  device.index = *index;
  return device;
}

NetlinkPort parse_port(std::string_view payload) {
  NetlinkPort port;
  for_each_attribute(payload, [&](const Attribute& a) {
    if (a.type == RDMA_NLDEV_ATTR_PORT_STATE) port.state = from_kernel_number<PortState>(a.u8());
    if (a.type == RDMA_NLDEV_ATTR_PORT_PHYS_STATE) port.physical_state = from_kernel_number<PhysicalState>(a.u8());
    if (a.type == RDMA_NLDEV_ATTR_LID) port.lid = a.u32();
    if (a.type == RDMA_NLDEV_ATTR_SM_LID) port.sm_lid = a.u32();
    if (a.type == RDMA_NLDEV_ATTR_NDEV_NAME) port.netdev = a.text();
  });
  return port;
}

void parse_totals(std::string_view payload, Resources& resources) {
  for_each_named_value(payload, RDMA_NLDEV_ATTR_RES_SUMMARY, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME,
                       RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR, [&](const std::string& name, std::uint64_t used) {
                         if (const auto kind = from_name<ResourceKind>(name)) resources[*kind].used = used;
                       });
}

void parse_objects(std::string_view payload, ResourceKind kind, std::vector<TrackedObject>& objects) {
  for_each_entry(payload, dump_of(kind).table,
                 [&](std::string_view entry) { objects.push_back(parse_object(entry, kind)); });
}

void parse_qps(std::string_view payload, std::vector<Qp>& qps) {
  const auto add = [&](std::string_view entry) {
    std::optional<Qp> qp = parse_qp(entry);
    if (qp) qps.push_back(std::move(*qp));
    return qp.has_value();
  };
  if (!add(payload)) for_each_entry(payload, RDMA_NLDEV_ATTR_RES_QP, add);
}

std::vector<Counter> parse_hardware_counters(std::string_view payload, MonoTime read_at) {
  std::vector<Counter> counters;
  for_each_named_value(
      payload, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME,
      RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE, [&](std::string name, std::uint64_t value) {
        counters.push_back({CounterGroup::Hardware, std::move(name), value, ReadProblem::None, read_at});
      });
  return counters;
}

void parse_bound_counters(std::string_view payload, MonoTime read_at, std::vector<BoundCounters>& sets) {
  constexpr std::size_t kMaxQpnsKept = 16;  // They are recorded with every sample.
  for_each_entry(payload, RDMA_NLDEV_ATTR_STAT_COUNTER, [&](std::string_view entry) {
    BoundCounters& set = sets.emplace_back();
    for_each_attribute(entry, [&](const Attribute& a) {
      if (a.type == RDMA_NLDEV_ATTR_STAT_COUNTER_ID) set.id = a.u32().value_or(0);
      if (a.type == RDMA_NLDEV_ATTR_RES_PID) set.pid = thread_of(a);
    });
    for_each_entry(entry, RDMA_NLDEV_ATTR_RES_QP, [&](std::string_view qp) {
      ++set.qps;
      for_each_attribute(qp, [&](const Attribute& a) {
        if (a.type == RDMA_NLDEV_ATTR_RES_LQPN && a.u32()) set.qpns.push_back(*a.u32());
      });
    });
    if (set.qps > kMaxQpnsKept) set.qpns = {};
    set.counters = parse_hardware_counters(entry, read_at);
  });
}

}  // namespace rdmatop::collector
