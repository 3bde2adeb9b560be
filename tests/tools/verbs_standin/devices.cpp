// Devices, ports, GIDs and asynchronous events.
#include <endian.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <map>
#include <sstream>

#include "standin.hpp"

#undef ibv_query_port

namespace standin {
namespace {

/// As on a ConnectX: link-local, then IPv4, each as RoCE v1 and v2.
constexpr int kRoceGids = 4;
constexpr int kGidTableLength = 8;

void apply_word(const std::string& word, Traits& traits) {
  static const std::map<std::string, Traits::Kind> kKinds{
      {"roce", Traits::Roce}, {"efa", Traits::Efa}, {"iwarp", Traits::Iwarp}};
  static const std::map<std::string, ibv_port_state> kStates{{"down", IBV_PORT_DOWN}, {"no_sm", IBV_PORT_INIT}};
  static const std::map<std::string, bool Traits::*> kFlags{
      {"corrupt", &Traits::corrupt},    {"misroute", &Traits::misroute},     {"starved", &Traits::starved},
      {"no_uc", &Traits::no_uc},        {"no_atomics", &Traits::no_atomics}, {"hang", &Traits::hang},
      {"wrong_qpn", &Traits::wrong_qpn}};
  static const std::map<std::string, int Traits::*> kNumbers{{"island", &Traits::island},
                                                             {"subnet", &Traits::subnet},
                                                             {"mtu", &Traits::mtu},
                                                             {"sl", &Traits::sl},
                                                             {"tc", &Traits::tc},
                                                             {"max_qp", &Traits::max_qp},
                                                             {"bad_flow", &Traits::bad_flow},
                                                             {"vendor_err", &Traits::vendor_err}};
  if (const std::size_t equals = word.find('='); equals != std::string::npos) {
    traits.*kNumbers.at(word.substr(0, equals)) = std::stoi(word.substr(equals + 1), nullptr, 0);
  } else if (kKinds.contains(word)) {
    traits.kind = kKinds.at(word);
  } else if (kStates.contains(word)) {
    traits.state = kStates.at(word);
  } else {
    traits.*kFlags.at(word) = true;
  }
}

/// Plays the subnet manager: a name has the same LID in every process.
std::uint16_t lid_for(const Name& name) {
  auto& names = fabric().names_by_lid;
  auto* slot = std::find_if(names.begin() + 1, names.end(), [&](const Name& n) { return n == name || n[0] == '\0'; });
  names.at(slot - names.begin()) = name;
  return slot - names.begin();
}

std::vector<Device> read_devices() {
  const char* named = std::getenv("VERBS_STANDIN_DEVICES");
  std::istringstream list(named != nullptr ? named : "ib0 ib1");
  std::vector<Device> devices;
  const Lock lock;
  for (std::string item; list >> item;) {
    Device& device = devices.emplace_back();
    std::istringstream words(item);
    words.getline(device.traits.name.data(), sizeof(Name), ',');
    for (std::string word; std::getline(words, word, ',');) apply_word(word, device.traits);
    device.traits.lid = lid_for(device.traits.name);
    std::memcpy(device.verbs.name, device.traits.name.data(), sizeof(Name));
    device.verbs.node_type = device.traits.kind == Traits::Iwarp ? IBV_NODE_RNIC : IBV_NODE_CA;
    device.verbs.transport_type = device.traits.kind == Traits::Iwarp ? IBV_TRANSPORT_IWARP : IBV_TRANSPORT_IB;
  }
  return devices;
}

int query_port(ibv_context* context, std::uint8_t port, ibv_port_attr* attr, std::size_t length) {
  const Traits& device = context_of(context).traits;
  if (port != 1) return EINVAL;
  const bool infiniband = device.kind == Traits::InfiniBand;
  const ibv_port_attr facts{
      .state = device.state,
      .max_mtu = IBV_MTU_4096,
      .active_mtu = static_cast<ibv_mtu>(std::countr_zero(device.mtu / 128U)),
      .gid_tbl_len = kGidTableLength,
      .pkey_tbl_len = 1,
      .lid = infiniband && device.state == IBV_PORT_ACTIVE ? device.lid : std::uint16_t{0},
      .link_layer = static_cast<std::uint8_t>(infiniband                   ? IBV_LINK_LAYER_INFINIBAND
                                              : device.kind == Traits::Efa ? IBV_LINK_LAYER_UNSPECIFIED
                                                                           : IBV_LINK_LAYER_ETHERNET)};
  std::memcpy(attr, &facts, std::min(length, sizeof facts));
  return 0;
}

}  // namespace

Context& context_of(ibv_context* context) { return own<Context>(verbs_get_ctx(context)); }

ibv_gid gid_of(const Traits& device, int index) {
  constexpr std::uint64_t kLinkLocal = 0xfe80ULL << 48, kMappedTestNet = 0xffffc6336400;  // 198.51.100.0
  ibv_gid gid{};
  if (index < 0 || index >= (device.kind == Traits::Roce ? kRoceGids : 1)) return gid;
  const bool ipv4 = index >= kRoceGids / 2;
  gid.global.subnet_prefix = ipv4 ? 0 : htobe64(kLinkLocal + device.subnet);
  gid.global.interface_id = htobe64((ipv4 ? kMappedTestNet : 2ULL << 56) + device.lid);
  return gid;
}

bool is_valid_address(const Traits& device, const ibv_ah_attr& address) {
  if (address.port_num != 1 || address.sl > 15) return false;
  if (address.is_global == 0) return device.kind == Traits::InfiniBand && address.dlid != 0;
  return gid_of(device, address.grh.sgid_index).global.interface_id != 0;
}

}  // namespace standin

using namespace standin;

ibv_device** ibv_get_device_list(int* count) {
  static std::vector<Device> devices = read_devices();
  auto** list = new ibv_device*[devices.size() + 1]();
  for (std::size_t i = 0; i < devices.size(); ++i) list[i] = &devices[i].verbs;
  if (count != nullptr) *count = static_cast<int>(devices.size());
  return list;
}

void ibv_free_device_list(ibv_device** list) { delete[] list; }
const char* ibv_get_device_name(ibv_device* device) { return device->name; }

ibv_context* ibv_open_device(ibv_device* device) {
  const Lock lock;
  auto* opened = new Context{.traits = own<Device>(device).traits, .serial = ++fabric().serial};
  opened->qps = new std::vector<Qp*>;
  verbs_context& verbs = opened->verbs;
  verbs.sz = sizeof verbs;
  verbs.query_port = query_port;
  verbs.open_xrcd = open_xrcd;
  verbs.close_xrcd = close_xrcd;
  verbs.create_srq_ex = create_srq_ex;
  verbs.get_srq_num = get_srq_num;
  verbs.create_qp_ex = create_qp_ex;
  verbs.open_qp = open_qp;
  ibv_context& context = verbs.context;
  context.device = device;
  context.abi_compat = __VERBS_ABI_IS_EXTENDED;  // NOLINT(performance-no-int-to-ptr)
  context.ops.post_send = post_send;
  context.ops.post_recv = post_recv;
  context.ops.post_srq_recv = post_srq_recv;
  context.ops.poll_cq = poll_cq;
  context.cmd_fd = -1;
  context.num_comp_vectors = 1;
  ::mkfifo(event_pipe(opened->serial).c_str(), 0666);
  context.async_fd = ::open(event_pipe(opened->serial).c_str(), O_RDWR | O_CLOEXEC);
  journal(opened->traits, "create context");
  return &context;
}

int ibv_close_device(ibv_context* context) {
  drop_opened_qps(context);
  const Lock lock;
  Context& closing = context_of(context);
  if (closing.objects > 0) journal(closing.traits, "breach: the context was closed before its objects");
  journal(closing.traits, "destroy context");
  ::close(context->async_fd);
  ::unlink(event_pipe(closing.serial).c_str());
  delete closing.qps;
  delete &closing;
  return 0;
}

int ibv_query_device(ibv_context* context, ibv_device_attr* attr) {
  const Traits& device = context_of(context).traits;
  const bool efa = device.kind == Traits::Efa;
  *attr = {.max_qp = 2 * device.max_qp,  // As some firmware does, it promises twice what it gives.
           .max_qp_wr = kDeepestQueue,
           .device_cap_flags = efa ? 0U : unsigned{IBV_DEVICE_XRC},
           .max_sge = 1,
           .max_qp_rd_atom = 16,
           .max_qp_init_rd_atom = 16,
           .atomic_cap = efa || device.no_atomics ? IBV_ATOMIC_NONE : IBV_ATOMIC_HCA,
           .phys_port_cnt = 1};
  return 0;
}

/// The struct of old programs ends after link_layer and its flags.
int ibv_query_port(ibv_context* context, std::uint8_t port, _compat_ibv_port_attr* attr) {
  return query_port(context, port, reinterpret_cast<ibv_port_attr*>(attr), offsetof(ibv_port_attr, port_cap_flags2));
}

int ibv_query_gid(ibv_context* context, std::uint8_t port, int index, ibv_gid* gid) {
  *gid = gid_of(context_of(context).traits, index);
  return port == 1 && index < kGidTableLength ? 0 : -1;
}

int _ibv_query_gid_ex(ibv_context* context, std::uint32_t port, std::uint32_t index, ibv_gid_entry* entry,
                      std::uint32_t /*flags*/, std::size_t /*size*/) {
  const Traits& device = context_of(context).traits;
  const ibv_gid_type roce_type = index % 2 == 0 ? IBV_GID_TYPE_ROCE_V1 : IBV_GID_TYPE_ROCE_V2;
  *entry = {gid_of(device, static_cast<int>(index)), index, port,
            device.kind == Traits::Roce ? roce_type : IBV_GID_TYPE_IB};
  return entry->gid.global.interface_id != 0 ? 0 : ENODATA;
}

int ibv_get_async_event(ibv_context* context, ibv_async_event* event) {
  return ::read(context->async_fd, event, sizeof *event) == sizeof *event ? 0 : -1;
}

void ibv_ack_async_event(ibv_async_event* /*event*/) {}
