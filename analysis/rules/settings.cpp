#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/rules/rules.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

/// The interface's MTU is read on every sample and verbs are not, so it is the fresher of the two.
std::optional<std::uint64_t> rdma_mtu(const Device& device, const Port& port) {
  if (port.link_layer != LinkLayer::Ethernet || !port.netdev || !port.netdev->mtu) return port.active_mtu;
  return roce_mtu(*port.netdev->mtu, device.driver);
}

std::optional<std::uint64_t> rdma_mtu(const PortRef& ref) { return rdma_mtu(*ref.device, *ref.activity->port); }

std::string describe_mtu(const Device& device, const Port& port) {
  std::string text = fmt::format("{} has RDMA MTU {}", port_name(device, port), *rdma_mtu(device, port));
  if (port.netdev && port.netdev->mtu)
    text += fmt::format(", from MTU {} of {}", *port.netdev->mtu, printable(port.netdev->name));
  return text;
}

std::optional<std::uint64_t> nccl_number(const Owner& owner, const std::string& setting) {
  const auto found = owner.process.nccl_settings.find(setting);
  return found == owner.process.nccl_settings.end() ? std::nullopt : parse_unsigned(trim(found->second));
}

bool nccl_setting_unknown(const Owner& owner, const std::string& setting) {
  return owner.process.nccl_settings_incomplete && !owner.process.nccl_settings.contains(setting);
}

std::vector<std::string> describe_gids(const std::vector<GidEntry>& gids) {
  constexpr std::size_t kMaxShown = 8;
  std::vector<std::string> lines;
  for (const GidEntry& entry : gids) {
    if (lines.size() == kMaxShown) break;
    lines.push_back(fmt::format("GID {} is {} ({})", entry.index, entry.gid.address(), name_of(entry.type)));
  }
  if (lines.empty()) lines.emplace_back("the GID table is empty");
  return lines;
}

/// The priority of a job's packets, and why.
struct JobPriority {
  int priority = 0;
  bool certain = false;  ///< Someone asked for this class, and the NIC says where it lands.
  std::string why;
};

std::optional<JobPriority> priority_of(const Qos& qos, const Owner& owner) {
  if (qos.dscp_priority.empty()) {
    const auto level = nccl_number(owner, "NCCL_IB_SL");
    if (!level) return std::nullopt;
    return JobPriority{static_cast<int>(*level & 7), true,
                       fmt::format("DSCP is not trusted, and NCCL_IB_SL is {}", *level)};
  }
  const auto asked = nccl_number(owner, "NCCL_IB_TC");
  const std::uint64_t traffic_class = qos.forced_traffic_class ? *qos.forced_traffic_class : asked.value_or(0);
  const std::size_t dscp = (traffic_class & 0xff) >> 2;
  if (dscp >= qos.dscp_priority.size()) return std::nullopt;
  const std::string_view source = qos.forced_traffic_class ? "forced by the driver"
                                  : asked                  ? "NCCL_IB_TC"
                                          : "the default: NCCL_IB_TC is in neither its environment nor nccl.conf";
  const bool guessed = (qos.guessed_dscps >> dscp & 1) != 0;
  return JobPriority{
      qos.dscp_priority[dscp] & 7, (qos.forced_traffic_class || asked) && !guessed,
      fmt::format("traffic class {} ({}) is DSCP {}{}", traffic_class, source, dscp,
                  guessed ? ", which has no entry; the firmware's own map is assumed to be DSCP / 8" : "")};
}

std::string describe_mask(std::string_view what, std::optional<unsigned> mask) {
  if (!mask) return fmt::format("{} is unknown", what);
  std::vector<std::string> priorities;
  for (int priority = 0; priority < 8; ++priority) {
    if ((*mask >> priority & 1) != 0) priorities.push_back(std::to_string(priority));
  }
  return priorities.empty() ? fmt::format("{} is off", what)
                            : fmt::format("{} is on for priority {}", what, join(priorities, ", "));
}

/// A fabric without any PFC is lossy by design, and relies on ECN alone.
std::string missing_protection(const Qos& qos, int priority) {
  const auto off = [&](std::optional<unsigned> mask) { return mask && (*mask >> priority & 1) == 0; };
  const bool no_ecn = off(qos.ecn_sender_mask) || off(qos.ecn_receiver_mask);
  const bool no_pfc = off(qos.pfc_mask) && !qos.global_pause.value_or(false) && (qos.pfc_mask != 0U || no_ecn);
  return no_pfc && no_ecn ? "neither PFC nor ECN" : no_pfc ? "no PFC" : no_ecn ? "no ECN" : "";
}

bool is_on_or_off(const Device& device) {
  return device.routing && (device.routing->adaptive_routing == AdaptiveRouting::On ||
                            device.routing->adaptive_routing == AdaptiveRouting::Off);
}

RuleResult mtu_mismatch(const PortScope& at) {
  if (at.port.role != PortRole::Data) return {};
  const auto own = rdma_mtu(at.device, at.port);
  if (!own) return Unchecked{"the MTU cannot be read"};
  std::vector<PortRef> same_model_ports = at.same_model_ports();
  // A port of another speed is on another network.
  std::erase_if(same_model_ports, [&](const PortRef& other_port) {
    const Port& other = *other_port.activity->port;
    return !rdma_mtu(other_port) || other.rate_bits_per_second != at.port.rate_bits_per_second;
  });
  if (same_model_ports.empty()) return Unchecked{"no other port of this model and speed to compare with"};
  std::vector<std::uint64_t> mtus{*own};
  for (const PortRef& other_port : same_model_ports) mtus.push_back(*rdma_mtu(other_port));
  const std::uint64_t usual = usual_value(mtus);
  if (usual == *own) return {};

  const PortRef& model =
      *std::ranges::find(same_model_ports, usual, [](const PortRef& other_port) { return *rdma_mtu(other_port); });
  const Port& model_port = *model.activity->port;
  const std::string usual_mtu =
      at.port.netdev && model_port.netdev && model_port.netdev->mtu ? std::to_string(*model_port.netdev->mtu) : "";
  return Finding{
      .severity = Severity::Warning,
      .summary = fmt::format("{} has RDMA MTU {}, but other ports of this model have {}: large packets can be dropped",
                             at.name(), *own, usual),
      .evidence = {describe_mtu(at.device, at.port), describe_mtu(*model.device, model_port)},
      .causes = causes_at(at, "mtu_mismatch", {{"usual_mtu", usual_mtu}})};
}

RuleResult no_address(const PortScope& at) {
  Finding finding{
      .summary = fmt::format("{} has no routable RoCE v2 GID, so peers cannot reach it by an IP address", at.name()),
      .evidence = describe_gids(*at.port.gids)};
  if (at.port.role == PortRole::Unused) {
    // These have none by design: a pod gives a VF its address, and the inbox driver gives an uplink no GID table.
    if (at.device.assignable || at.device.switchdev) return {};
    finding.evidence.emplace_back("no process has a QP on it");
    finding.causes = causes_at(at, "unused_port no_ip_address");
    return finding;
  }
  const std::size_t others = like_ports_with_address(at.assessment.snapshot->devices, at.device, at.port);
  finding.severity = Severity::Warning;
  finding.evidence.push_back(others > 0
                                 ? fmt::format("the {} other ports of this model and rate have an address", others)
                                 : "a process has QPs on it");
  finding.causes = causes_at(at, "no_ip_address", {}, others > 0 ? Confidence::High : Confidence::Medium);
  return finding;
}

RuleResult gid_unusable(const PortScope& at) {
  if (!is_roce(at.device, at.port)) return {};
  if (!at.port.gids) return Unchecked{"the GID table cannot be read"};
  // The kernel empties the table when an interface goes down, and takes a moment to fill it again.
  if (at.activity.link.ups + at.activity.link.recent_downs > 0) return Unchecked{"its link has just come up"};
  const std::vector<GidEntry>& gids = *at.port.gids;
  const auto routable = std::ranges::find_if(gids, &GidEntry::is_routable);
  if (routable == gids.end()) {
    if (at.assessment.snapshot->has_blindspot(BlindspotKind::NetNamespace)) {
      return Unchecked{"its addresses may be in another network namespace"};
    }
    return no_address(at);
  }
  RuleResult result;
  for (const Owner& owner : at.device.owners) {
    if (nccl_setting_unknown(owner, "NCCL_IB_GID_INDEX")) result.unchecked = "an owner's NCCL settings cannot be read";
    const auto index = nccl_number(owner, "NCCL_IB_GID_INDEX");
    const auto works = [&](const GidEntry& entry) {
      return std::cmp_equal(entry.index, *index) && entry.is_routable();
    };
    if (!index || std::ranges::any_of(gids, works)) continue;
    result.findings.push_back(
        {.severity = Severity::Warning,
         .pid = owner.pid(),
         .summary = fmt::format("{} has NCCL_IB_GID_INDEX={}, which on {} is not a routable RoCE v2 GID",
                                owner.label_with_job(), *index, at.name()),
         .evidence = describe_gids(gids),
         .causes = causes_at(at, "wrong_gid", {{"good_gid_index", std::to_string(routable->index)}})});
  }
  return result;
}

RuleResult qos_mismatch(const PortScope& at) {
  if (!is_roce(at.device, at.port) || at.driver().software) return {};
  if (!at.port.netdev || (!at.port.netdev->qos.pfc_mask && !at.port.netdev->qos.ecn_sender_mask)) {
    return Unchecked{"the PFC and ECN settings cannot be read"};
  }
  const Qos& qos = at.port.netdev->qos;
  RuleResult result = Unchecked{"no job whose traffic class is known"};
  const auto judge = [&](const Owner& owner, const std::string& who) {
    const auto lands = priority_of(qos, owner);
    if (!lands) return;
    result.unchecked.clear();
    const std::string missing = missing_protection(qos, lands->priority);
    if (missing.empty()) return;
    result.findings.push_back(
        {.severity = lands->certain ? Severity::Warning : Severity::Info,
         .pid = owner.pid(),
         .summary = fmt::format("{} {} on priority {} of {}, which has {}", who,
                                lands->certain ? "sends" : "may be sending", lands->priority, at.name(), missing),
         .evidence = {lands->why, describe_mask("PFC", qos.pfc_mask),
                      describe_mask("ECN as sender", qos.ecn_sender_mask),
                      describe_mask("ECN as receiver", qos.ecn_receiver_mask)}});
  };
  if (qos.forced_traffic_class && !qos.dscp_priority.empty()) {
    judge(Owner{.kind = OwnerKind::Unknown}, "every job");
    return result;
  }
  bool unreadable = false;
  for (const Owner& owner : at.device.owners) {
    if (!owner.pid() || owner.qps == 0) continue;
    const bool unknown = nccl_setting_unknown(owner, qos.dscp_priority.empty() ? "NCCL_IB_SL" : "NCCL_IB_TC");
    if (!unknown) judge(owner, owner.label_with_job());
    unreadable = unreadable || unknown;
  }
  if (unreadable) result.unchecked = "an owner's NCCL settings cannot be read";
  return result;
}

RuleResult ar_mismatch(const DeviceScope& at) {
  const auto roce = [&](const Port& port) { return is_roce(at.device, port); };
  if (!at.device.routing) {
    const bool applies = at.driver().connectx && std::ranges::any_of(at.device.ports, roce);
    return applies ? RuleResult(Unchecked{"the register has not been read (see --registers)"}) : RuleResult();
  }
  const AdaptiveRouting own = at.device.routing->adaptive_routing;
  if (own == AdaptiveRouting::Unknown)
    return Unchecked{"the register cannot be read: " + printable(at.device.routing->reason)};
  if (!is_on_or_off(at.device)) return {};
  std::vector<std::string> alike, unlike;
  for (const Device& other : at.assessment.snapshot->devices) {
    if (is_on_or_off(other)) (other.routing->adaptive_routing == own ? alike : unlike).push_back(printable(other.name));
  }
  // In a tie, those that are off are named, since a reset turns it off.
  if (unlike.size() < alike.size() + (own == AdaptiveRouting::On ? 1 : 0)) return {};
  const std::string_view usual = own == AdaptiveRouting::On ? "off" : "on";
  return Finding{
      .severity = Severity::Warning,
      .summary = fmt::format("{} has adaptive routing {}, but {} it {}", printable(at.device.name), name_of(own),
                             count_of(unlike.size(), "other NIC has", "other NICs have"), usual),
      .evidence = {fmt::format("{}: {}", name_of(own), join(alike, ", ")),
                   fmt::format("{}: {}", usual, join(unlike, ", "))},
      .causes = causes_at(at, "ar_mismatch", {{"on_or_off", std::string(usual)}})};
}

RuleResult config_drift(const DeviceScope& at) {
  if (at.options.expected.empty()) return {};
  std::vector<std::string> differences, unread;
  bool worse = false, of_link = false;
  for (const Comparison& each : compare_with_expected(at.options.expected, at.device)) {
    if (each.matches) continue;
    (each.found ? differences : unread).push_back(each.text());
    worse = worse || (each.found && !each.better);
    of_link = of_link || (each.found && (each.property == Property::Rate || each.property == Property::Pcie));
  }
  RuleResult result;
  if (!unread.empty()) result.unchecked = "its " + join(unread, "; its ");
  if (differences.empty()) return result;
  result.findings.push_back(
      {.severity = Severity::Warning,
       .summary =
           fmt::format("{} differs from the expected state: {}", printable(at.device.name), join(differences, "; ")),
       .evidence = {"the expected state is from the --expect options, or their keys in the configuration"},
       .causes = causes_at(at, "config_drift", {{"link_differs", of_link ? "yes" : ""}},
                           worse ? Confidence::High : Confidence::Medium)});
  return result;
}

}  // namespace

std::vector<Rule> settings_rules() {
  return {{FindingId::MtuMismatch, mtu_mismatch, Ports::Active},
          {FindingId::GidUnusable, gid_unusable, Ports::Active},
          {FindingId::QosMismatch, qos_mismatch, Ports::Active},
          {FindingId::ArMismatch, ar_mismatch},
          {FindingId::ConfigDrift, config_drift}};
}

}  // namespace rdmatop::analysis
