#include "probes/links/far_end_query.hpp"

#include <fmt/format.h>
#include <infiniband/mad.h>
#include <infiniband/umad.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "core/text.hpp"
#include "os/files.hpp"
#include "os/log.hpp"
#include "os/shared_library.hpp"

namespace rdmatop::probes {
namespace {

/// It brings libibumad with it.
const SharedLibrary& libibmad() {
  static const SharedLibrary library("libibmad.so.5");
  return library;
}
#define MAD_API(name) LIBRARY_FUNCTION(libibmad(), name)

/// The data of one attribute.
struct MadAttribute {
  std::array<std::uint8_t, IB_MAD_SIZE> bytes{};

  std::uint32_t field(MAD_FIELDS name) { return MAD_API(mad_get_field)(bytes.data(), 0, name); }
  std::uint64_t field64(MAD_FIELDS name) { return MAD_API(mad_get_field64)(bytes.data(), 0, name); }
};

/// libibmad builds and decodes the packets. Its own calls to send them print warnings, which would overwrite the view.
class MadPort {
 public:
  MadPort(const std::string& device, int port)
      : name_(port_name(device, port)), fd_(MAD_API(umad_open_port)(device.c_str(), port)) {}
  MadPort(const MadPort&) = delete;
  ~MadPort() {
    if (fd_ >= 0) MAD_API(umad_close_port)(fd_);
  }

  bool is_open() const { return fd_ >= 0; }

  /// Of the node that lies behind `port`, or without one, of our own.
  Result<MadAttribute> get_directed(std::optional<int> port, unsigned attribute, unsigned modifier = 0) {
    ib_portid_t to{.drpath = {.cnt = port ? 1 : 0, .p = {0, static_cast<std::uint8_t>(port.value_or(0))}}};
    return get({.mgtclass = IB_SMI_DIRECT_CLASS,
                .attr = {attribute, modifier},
                .dataoffs = IB_SMP_DATA_OFFS,
                .datasz = IB_SMP_DATA_SIZE},
               to, {});
  }

  Result<MadAttribute> get_counters(int lid, unsigned port, unsigned attribute) {
    MadAttribute request;
    if (attribute != CLASS_PORT_INFO) MAD_API(mad_set_field)(request.bytes.data(), 0, IB_PC_PORT_SELECT_F, port);
    return get(
        {.mgtclass = IB_PERFORMANCE_CLASS, .attr = {attribute}, .dataoffs = IB_PC_DATA_OFFS, .datasz = IB_PC_DATA_SZ},
        {.lid = lid, .qp = 1, .qkey = IB_DEFAULT_QP1_QKEY}, request);
  }

 private:
  Result<MadAttribute> get(ib_rpc_t call, ib_portid_t to, MadAttribute data) {
    call.method = IB_MAD_METHOD_GET;
    return logged(fmt::format("MAD Get {:#x}", call.attr.id), name_, [&] { return exchange(call, to, data); });
  }

  Result<MadAttribute> exchange(ib_rpc_t& call, ib_portid_t& to, MadAttribute& data) {
    constexpr int kTimeoutMs = 300, kRetries = 1;
    const auto [agent, is_new] = agents_.try_emplace(call.mgtclass);
    if (is_new) agent->second = MAD_API(umad_register)(fd_, call.mgtclass, 1, 0, nullptr);
    if (agent->second < 0) return Error{"this function may not send such queries, as is usual for a VF or with planes"};
    alignas(std::uint64_t) std::array<std::uint8_t, 1024> packet{};
    int length = MAD_API(mad_build_pkt)(packet.data(), &call, &to, nullptr, data.bytes.data());
    if (length < 0 || MAD_API(umad_send)(fd_, agent->second, packet.data(), length, kTimeoutMs, kRetries) < 0)
      return errno_error("the query cannot be sent", errno);
    // The kernel gives back the request when it has timed out. Either way one packet comes.
    if (MAD_API(umad_recv)(fd_, packet.data(), &length, kTimeoutMs * (kRetries + 2)) < 0 ||
        MAD_API(umad_status)(packet.data()) != 0)
      return Error{"the query got no answer; the fabric may use management keys"};
    auto* reply = static_cast<std::uint8_t*>(MAD_API(umad_get_mad)(packet.data()));
    const auto transaction = static_cast<std::uint32_t>(MAD_API(mad_get_field64)(reply, 0, IB_MAD_TRID_F));
    if (transaction != static_cast<std::uint32_t>(call.trid)) return Error{"the answer was to another query"};
    if (const unsigned status = MAD_API(mad_get_field)(reply, 0, IB_DRSMP_STATUS_F))
      return Error{fmt::format("the query was refused, with status {:#x}", status)};
    std::memcpy(data.bytes.data(), reply + call.dataoffs, call.datasz);
    return data;
  }

  std::string name_;
  int fd_;
  std::map<int, int> agents_;  ///< By management class.
};

struct FarCounter {
  CableCount count;
  MAD_FIELDS narrow, wide;
  unsigned narrow_bits;
};

constexpr auto kFarCounters = std::to_array<FarCounter>({
    {CableCount::FarSymbolErrors, IB_PC_ERR_SYM_F, IB_PC_EXT_ERR_SYM_F, 16},
    {CableCount::FarRcvErrors, IB_PC_ERR_RCV_F, IB_PC_EXT_ERR_RCV_F, 16},
    {CableCount::FarIntegrityErrors, IB_PC_ERR_LOCALINTEG_F, IB_PC_EXT_ERR_LOCALINTEG_F, 4},
    {CableCount::FarRecoveries, IB_PC_LINK_RECOVERS_F, IB_PC_EXT_LINK_RECOVERS_F, 8},
    {CableCount::FarDowns, IB_PC_LINK_DOWNED_F, IB_PC_EXT_LINK_DOWNED_F, 8},
    {CableCount::FarXmitDiscards, IB_PC_XMT_DISCARDS_F, IB_PC_EXT_XMT_DISCARDS_F, 16},
    {CableCount::FarXmitWait, IB_PC_XMT_WAIT_F, IB_PC_EXT_XMT_WAIT_F, 32},
});

Status query_far_counters(MadPort& mad, int lid, unsigned far_port, CableCounts& counts) {
  constexpr unsigned kHasWideErrorCounters = 1U << 1;  // IsAdditionalPortCountersExtendedSupported.
  MadAttribute offered = TRY(mad.get_counters(lid, far_port, CLASS_PORT_INFO));
  const bool wide = (offered.field(IB_CPI_CAPMASK2_F) & kHasWideErrorCounters) != 0;
  MadAttribute read = TRY(mad.get_counters(lid, far_port, wide ? IB_GSI_PORT_COUNTERS_EXT : IB_GSI_PORT_COUNTERS));
  for (const FarCounter& counter : kFarCounters) {
    const std::uint64_t value = wide ? read.field64(counter.wide) : read.field(counter.narrow);
    if (wide || value != (std::uint64_t{1} << counter.narrow_bits) - 1) counts[counter.count] = value;
  }
  return {};
}

Status query_neighbour(const Device& device, const Port& port, Cable& cable) {
  if (!libibmad().status()) return Error{"libibmad is not installed"};
  // Without it libibumad prints a warning.
  if (!read_attribute("/sys/class/infiniband_mad/abi_version")) return Error{"the ib_umad module is not loaded"};
  MadPort mad(device.name, port.number);
  if (!mad.is_open()) return Error{"it needs root, for the port's file /dev/infiniband/umadN"};
  // The library knows only this host's /sys, and ours may be a copy of another's.
  std::string guid = device.node_guid;
  std::erase(guid, ':');
  MadAttribute own = TRY(mad.get_directed(std::nullopt, IB_ATTR_NODE_INFO));
  if (!guid.empty() && parse_hex(guid) != own.field64(IB_NODE_GUID_F)) return Error{"this sysfs is another host's"};

  MadAttribute node = TRY(mad.get_directed(port.number, IB_ATTR_NODE_INFO));
  const MadAttribute description = TRY(mad.get_directed(port.number, IB_ATTR_NODE_DESC));
  const unsigned far_port = node.field(IB_NODE_LOCAL_PORT_F);
  cable.far_end = {.source = FarEndSource::Query,
                   .name = padded_text({reinterpret_cast<const char*>(description.bytes.data()), IB_SMP_DATA_SIZE}),
                   .port = std::to_string(far_port),
                   .id = fmt::format("{:#018x}", node.field64(IB_NODE_GUID_F))};
  // A switch has one LID, that of its port 0.
  const bool is_switch = node.field(IB_NODE_TYPE_F) == IB_NODE_SWITCH;
  MadAttribute info = TRY(mad.get_directed(port.number, IB_ATTR_PORT_INFO, is_switch ? 0 : far_port));
  const auto lid = static_cast<int>(info.field(IB_PORT_LID_F));
  if (lid == 0 || !port.active()) return Error{"no subnet manager has made the link active"};
  cable.far_end->lid = lid;
  return query_far_counters(mad, lid, far_port, cable.counts);
}

#undef MAD_API

}  // namespace

void query_far_end(const Device& device, const Port& port, Cable& cable) {
  const Status asked = query_neighbour(device, port, cable);
  if (asked) return;
  cable.lacks(CablePart::FarCounters, asked.error().message);
  if (!cable.far_end) cable.lacks(CablePart::FarEnd, asked.error().message);
}

}  // namespace rdmatop::probes
