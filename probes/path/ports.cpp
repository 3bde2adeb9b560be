#include "probes/path/ports.hpp"

#include <fmt/format.h>
#include <net/if.h>

#include <algorithm>
#include <array>

#include "catalog/drivers.hpp"
#include "core/text.hpp"
#include "os/files.hpp"
#include "probes/path/gid_choice.hpp"
#include "probes/path/subnets.hpp"
#include "probes/verbs/creation.hpp"
#include "probes/verbs/library.hpp"

namespace rdmatop::probes {
namespace {

/// An address vector holds the GID index in one byte.
constexpr int kAddressableGids = 256;

std::optional<GidEntry> plain_gid(ibv_context* context, int port, int index) {
  const GidEntry entry{index, query_gid(context, port, index)};
  return entry.gid.is_empty() ? std::nullopt : std::optional(entry);
}

std::vector<GidEntry> roce_gids(ibv_context* context, int port, int length) {
  std::vector<GidEntry> table;
  for (int index = 0; index < std::min(length, kAddressableGids); ++index) {
    std::optional<GidEntry> entry = plain_gid(context, port, index);
    if (!entry) continue;
    ibv_gid_entry more{};
    if (ibv_query_gid_ex(context, port, index, &more, 0) == 0) {
      entry->type = more.gid_type == IBV_GID_TYPE_ROCE_V2 ? GidType::RoceV2 : GidType::IbOrRoceV1;
      std::array<char, IF_NAMESIZE> name{};
      if (::if_indextoname(more.ndev_ifindex, name.data()) != nullptr) entry->netdev = name.data();
    } else {
      // libibverbs has no such query before rdma-core 32.
      const auto attribute = [&](std::string_view kind) {
        return read_attribute(fmt::format("{}/ports/{}/gid_attrs/{}/{}",
                                          static_cast<const char*>(context->device->ibdev_path), port, kind, index))
            .value_or("");
      };
      entry->type = from_name<GidType>(attribute("types")).value_or(entry->type);
      entry->netdev = attribute("ndevs");
    }
    table.push_back(*entry);
  }
  return table;
}

/// From sysfs, as "400 Gb/sec (4X NDR)": libibverbs has no code for the newer speeds until long after the kernel.
std::uint64_t read_link_rate(const std::string& device, int port) {
  const std::string text =
      read_attribute(fmt::format("/sys/class/infiniband/{}/ports/{}/rate", device, port)).value_or("");
  const double gigabits = parse_double(text.substr(0, text.find(" Gb/sec"))).value_or(0);
  return static_cast<std::uint64_t>(std::clamp(gigabits, 0.0, 1e6) * 1e9);
}

void describe_infiniband(ibv_context* context, const ibv_port_attr& attributes, const GidRule& rule, PortInfo& info) {
  info.sm_lid = attributes.sm_lid;
  if (info.gid) info.subnet_prefix = subnet_prefix_of(info.gid->gid);
  info.why = "InfiniBand is addressed by LID";
  const std::optional<GidEntry> routable =
      rule.flid_index < attributes.gid_tbl_len ? plain_gid(context, info.port, rule.flid_index) : std::nullopt;
  if (!routable || flid_of(routable->gid) == 0) return;
  info.gid = routable;
  info.why += fmt::format(", and from other subnets by FLID {} in GID {}", flid_of(routable->gid), routable->index);
}

Fault port_not_active(const ibv_port_attr& attributes) {
  const auto state = static_cast<PortState>(std::min<int>(attributes.state, IBV_PORT_ACTIVE_DEFER));
  const bool link_up = state == PortState::Init || state == PortState::Armed;
  const bool disabled = attributes.phys_state == static_cast<int>(PhysicalState::Disabled);
  const std::string_view meaning = link_up    ? "the link is up, but no subnet manager has configured it"
                                   : disabled ? "it is switched off, or has no link"
                                              : "it has no link: check the cable and the switch port";
  return {ProbeFailure::PortDown, "ibv_query_port", fmt::format("the port is {}: {}", name_of(state), meaning)};
}

Checked<> describe_port(ibv_context* context, const GidRule& rule, PortInfo& info) {
  if (context->device->transport_type == IBV_TRANSPORT_IWARP) {
    return Fault{ProbeFailure::NotSupported, "ibv_open_device",
                 "this is an iWARP device, which connects only through rdma_cm; rping can test it"};
  }
  ibv_port_attr attributes{};
  TRY(called("ibv_query_port", ibv_query_port(context, info.port, &attributes)));
  if (attributes.link_layer == IBV_LINK_LAYER_ETHERNET) info.link_layer = LinkLayer::Ethernet;
  // Old kernels leave InfiniBand unspecified, and so does EFA, which has no LID.
  const bool has_lid = attributes.link_layer == IBV_LINK_LAYER_UNSPECIFIED && attributes.lid != 0;
  if (attributes.link_layer == IBV_LINK_LAYER_INFINIBAND || has_lid) info.link_layer = LinkLayer::InfiniBand;
  if (attributes.state != IBV_PORT_ACTIVE && attributes.state != IBV_PORT_ACTIVE_DEFER) {
    return port_not_active(attributes);
  }
  info.mtu = mtu_bytes(std::clamp(attributes.active_mtu, IBV_MTU_256, IBV_MTU_4096));
  info.rate = read_link_rate(info.device, info.port);
  if (info.link_layer == LinkLayer::Ethernet) {
    GidChoice choice = TRY(choose_gid(roce_gids(context, info.port, attributes.gid_tbl_len), rule));
    info.gid = std::move(choice.entry);
    info.why = std::move(choice.why);
    return Done{};
  }
  info.lid = attributes.lid;
  info.grh_required = (attributes.flags & IBV_QPF_GRH_REQUIRED) != 0;
  info.gid = plain_gid(context, info.port, 0);
  info.why = "the port's only address";
  if (info.link_layer == LinkLayer::InfiniBand) describe_infiniband(context, attributes, rule, info);
  return Done{};
}

Checked<> add_ports(const std::string& device, const PortSelection& selection, const GidRule& rule,
                    std::vector<PortInfo>& ports) {
  const Owned<ibv_context> context = TRY(open_context(device));
  ibv_device_attr attributes{};
  TRY(called("ibv_query_device", ibv_query_device(context.get(), &attributes)));
  for (int number = 1; number <= attributes.phys_port_cnt; ++number) {
    if (!selection.admits(device, number)) continue;
    PortInfo info{{.device = device, .port = number}, attributes.atomic_cap != IBV_ATOMIC_NONE};
    info.software = traits_of(driver_of(device)).software;
    if (const Checked<> described = describe_port(context.get(), rule, info); !described) {
      info.problem = described.error();
    }
    ports.push_back(std::move(info));
  }
  return Done{};
}

bool is_selected(const PortSelection& selection, const std::string& device, int number) {
  return selection.filter.admits(device) &&
         (!selection.filter.include.empty() || selection.hca.admits(device, number)) &&
         selection.port.value_or(number) == number;
}

Error no_verbs_device() {
  const std::vector<std::string> known = list_directory("/sys/class/infiniband").value_or({});
  if (known.empty()) {
    return {"this host has no RDMA device to probe", "'rdmatop snapshot' says why; 'rdmatop --demo' needs no device"};
  }
  if (const Status loaded = load_verbs_library(); !loaded) return loaded.error();
  return {fmt::format("the kernel has {}, but libibverbs finds no RDMA device", join(known, ", ")),
          path_exists("/dev/infiniband")
              ? "install the device's provider (Debian: ibverbs-providers), and check that /dev/infiniband has uverbs*"
              : "/dev/infiniband is missing: run 'modprobe ib_uverbs', or pass it into the container"};
}

}  // namespace

bool PortSelection::may_admit(const std::string& device) const {
  // These two roles are those of a whole device.
  const PortRole role = role_of(device, 1);
  return filter.admits(device) && (!filter.include.empty() || hca.may_admit(device)) && role != PortRole::Management &&
         role != PortRole::Plane;
}

bool PortSelection::admits(const std::string& device, int number) const {
  const PortRole role = role_of(device, number);
  return is_selected(*this, device, number) && (role == PortRole::Data || role == PortRole::Unused);
}

PortRole PortSelection::role_of(const std::string& device, int number) const {
  const auto found = roles.find({device, number});
  if (found == roles.end()) return PortRole::Data;
  const bool needs_number = found->second == PortRole::Representor;
  const bool named = filter.include.empty()
                         ? hca.names(device, needs_number && !port ? std::optional(number) : std::nullopt)
                         : std::ranges::count(filter.include, device) > 0 && (port || !needs_number);
  return named ? PortRole::Data : found->second;
}

bool PortSelection::has_data_port(const std::string& device) const {
  bool known = false;
  for (const auto& [where, role] : roles) {
    if (where.first != device) continue;
    if (role_of(device, where.second) == PortRole::Data) return true;
    known = true;
  }
  return !known;
}

std::vector<std::string> PortSelection::skipped_by_role() const {
  std::map<PortRole, std::vector<std::string>> by_role;
  for (const auto& [where, role] : roles) {
    const auto& [device, number] = where;
    if (is_selected(*this, device, number) && !admits(device, number))
      by_role[role].push_back(port_name(device, number));
  }
  std::vector<std::string> phrases;
  for (auto& [role, labels] : by_role) {
    std::ranges::sort(labels, natural_less);
    phrases.push_back(describe_ports(role, labels));
  }
  return phrases;
}

std::string_view driver_of(const std::string& device) {
  const std::string folder = "/sys/class/infiniband/" + device;
  const std::string link = read_link(folder + "/device/driver").value_or("");
  // The counters come first: on older kernels a software device sits on the PCI function of its netdev.
  const std::vector<std::string> counters = list_directory(folder + "/ports/1/hw_counters").value_or({});
  for (const std::string_view driver :
       {driver_by_counters(counters), driver_by(&DriverTraits::pci_drivers, base_name(link))}) {
    if (!driver.empty()) return driver;
  }
  return driver_by(&DriverTraits::device_names, device);
}

std::vector<PortInfo> list_ports(const PortSelection& selection, const GidRule& rule,
                                 const std::function<void(const std::string& device)>& opening) {
  std::vector<PortInfo> ports;
  for (const std::string& device : verbs_device_names()) {
    if (!selection.may_admit(device)) continue;
    if (opening) opening(device);
    if (const Checked<> added = add_ports(device, selection, rule, ports); !added) {
      ports.push_back({{.device = device, .port = selection.port.value_or(1)}, false, false, added.error()});
    }
  }
  for (PortInfo& port : ports) port.unused = selection.role_of(port.device, port.port) == PortRole::Unused;
  return ports;
}

Status require_device(const PortSelection& selection) {
  const std::vector<std::string> all = verbs_device_names();
  if (std::any_of(all.begin(), all.end(), [&](const std::string& name) { return selection.may_admit(name); }))
    return {};
  return explain_no_port(selection);
}

Error explain_no_port(const PortSelection& selection) {
  const std::vector<std::string> all = verbs_device_names();
  if (all.empty()) return no_verbs_device();
  const std::string hint = "this host has " + join(all, ", ");
  const auto admitted = [&](const std::string& device) { return selection.filter.admits(device); };
  if (std::none_of(all.begin(), all.end(), admitted)) {
    if (selection.filter.include.empty()) return {"--exclude leaves no device", hint};
    return {fmt::format("no device matches '{}'", join(selection.filter.include, ",")), hint};
  }
  if (const std::vector<std::string> skipped = selection.skipped_by_role(); !skipped.empty()) {
    return {"there is no data port to probe, only " + join(skipped, " and "),
            "to probe one anyway, give its device's full name with --device, and a representor's number with --port"};
  }
  if (selection.port) return {fmt::format("the device has no port {}", *selection.port), "'ibv_devinfo' lists them"};
  return {"NCCL_IB_HCA matches no port of this host", hint + "; --device overrides the variable"};
}

}  // namespace rdmatop::probes
