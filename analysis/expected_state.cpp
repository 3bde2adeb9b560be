#include "analysis/expected_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "catalog/counter_table.hpp"
#include "catalog/drivers.hpp"
#include "catalog/port_roles.hpp"
#include "core/device_filter.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

/// Values are compared as text, so each has one spelling.
std::string spell_rate(std::uint64_t bits) { return fmt::format("{:g}G", static_cast<double>(bits) / 1e9); }
std::string spell_pcie(std::uint64_t generation, std::uint64_t width) {
  return fmt::format("gen{}x{}", generation, width);
}

std::string spell_priorities(unsigned mask) {
  std::vector<std::string> priorities;
  for (int priority = 0; priority < kPriorities; ++priority) {
    if ((mask >> priority & 1) != 0) priorities.push_back(std::to_string(priority));
  }
  return priorities.empty() ? "off" : join(priorities, ",");
}

std::optional<std::uint64_t> pcie_generation(std::optional<double> gigatransfers) {
  constexpr std::array kGigatransfers{2.5, 5.0, 8.0, 16.0, 32.0, 64.0, 128.0};
  const auto* const found = std::ranges::find(kGigatransfers, gigatransfers.value_or(0));
  return found == kGigatransfers.end() ? std::nullopt : std::optional(found - kGigatransfers.begin() + 1);
}

Result<std::string> parse_pcie_link(std::string_view text) {
  constexpr std::uint64_t kLatestGeneration = 7, kWidest = 32;
  const std::string lower = to_lower(text);
  const std::size_t cross = std::min(lower.find('x'), lower.size());
  const std::string_view speed = trim(std::string_view(lower).substr(0, cross));
  const auto generation = speed.starts_with("gen")
                              ? parse_unsigned(trim(speed.substr(3)))
                              : pcie_generation(parse_double(trim(speed.substr(0, speed.find("gt")))));
  const auto width = cross < lower.size() ? parse_unsigned(lower.substr(cross + 1)) : std::nullopt;
  if (generation > 0U && generation <= kLatestGeneration && width > 0U && width <= kWidest)
    return spell_pcie(*generation, *width);
  return Error{fmt::format("'{}' is not a PCIe link", text), "write it as gen5x16, or as 32GT/s x16"};
}

Result<std::string> parse_priorities(std::string_view text) {
  if (text == "off" || text == "none") return spell_priorities(0);
  unsigned mask = 0;
  for (const std::string_view item : split(text, ',')) {
    const auto priority = parse_unsigned(trim(item));
    if (!priority || std::cmp_greater_equal(*priority, kPriorities))
      return Error{fmt::format("'{}' is not a list of priorities", text), "write it as 3, as 3,4, or as off"};
    mask |= 1U << *priority;
  }
  return spell_priorities(mask);
}

Result<std::string> parse_either(std::string_view text, std::string_view one, std::string_view other) {
  for (const std::string_view choice : {one, other}) {
    if (to_lower(text) == to_lower(choice)) return std::string(choice);
  }
  return Error{fmt::format("'{}' is neither {} nor {}", text, one, other)};
}

Result<std::string> parse_property(Property property, std::string_view text) {
  constexpr std::uint64_t kSmallestMtu = 256, kLargestMtu = 65535;
  switch (property) {
    case Property::Rate: return spell_rate(TRY(parse_bit_rate(text)));
    case Property::LinkLayer: return parse_either(text, name_of(LinkLayer::InfiniBand), name_of(LinkLayer::Ethernet));
    case Property::Pcie: return parse_pcie_link(text);
    case Property::AdaptiveRouting:
      return parse_either(text == "true" ? "on" : text == "false" ? "off" : text, "on", "off");
    case Property::Pfc: return parse_priorities(text);
    case Property::Trust: return parse_either(text, "dscp", "pcp");
    case Property::Mtu:
      if (const auto mtu = parse_unsigned(text); mtu >= kSmallestMtu && mtu <= kLargestMtu) return std::to_string(*mtu);
      return Error{fmt::format("'{}' is not an MTU", text),
                   "give the RDMA MTU, such as 4096, or the interface's, such as 9000"};
    case Property::Firmware: break;
  }
  if (text.empty()) return Error{"the value is empty"};
  return std::string(text);
}

bool is_interface_mtu(const Expectation& expectation) {
  constexpr std::uint64_t kLargestRdmaMtu = 4096;
  const std::uint64_t mtu = parse_unsigned(expectation.values.front()).value_or(0);
  return mtu > kLargestRdmaMtu || !std::has_single_bit(mtu);
}

/// A value that may be unreadable.
using FoundValue = std::optional<std::string>;

template <class T, class Spell>
FoundValue spelled(const std::optional<T>& value, Spell spell) {
  return value ? FoundValue(spell(*value)) : std::nullopt;
}

/// Nothing where the property does not apply.
std::optional<FoundValue> value_on_port(Property property, bool of_interface, const Device& device, const Port& port) {
  const auto number = [](std::uint64_t value) { return std::to_string(value); };
  const bool has_qos = is_roce(device, port) && !traits_of(device.driver).software;
  const auto pfc = port.netdev ? port.netdev->qos.pfc_mask : std::nullopt;
  if (property == Property::Rate) return spelled(port.rate_bits_per_second, spell_rate);
  if (property == Property::LinkLayer)
    return port.link_layer == LinkLayer::Unknown ? FoundValue() : FoundValue(name_of(port.link_layer));
  if (property == Property::Mtu && !of_interface) return spelled(port.active_mtu, number);
  if (property == Property::Mtu && port.link_layer != LinkLayer::InfiniBand)
    return spelled(port.netdev ? port.netdev->mtu : std::nullopt, number);
  if (property == Property::Pfc && has_qos) return spelled(pfc, spell_priorities);
  if (property == Property::Trust && has_qos)
    return spelled(pfc,
                   [&](unsigned /*dcb_was_read*/) { return port.netdev->qos.dscp_priority.empty() ? "pcp" : "dscp"; });
  if (property == Property::AdaptiveRouting && has_qos && traits_of(device.driver).connectx) {
    const AdaptiveRouting state = device.routing ? device.routing->adaptive_routing : AdaptiveRouting::Unknown;
    return state == AdaptiveRouting::Unknown ? FoundValue() : FoundValue(name_of(state));
  }
  return std::nullopt;
}

/// The different values that a device has: none where the property does not apply, and mostly one.
std::vector<FoundValue> values_on_device(Property property, bool of_interface, const Device& device) {
  if (!is_nic(device)) return {};
  if (property == Property::Firmware)
    return {device.firmware_version.empty() ? FoundValue() : FoundValue(device.firmware_version)};
  if (property == Property::Pcie) {
    if (!device.pci || traits_of(device.driver).software) return {};
    const auto generation = pcie_generation(device.pci->gigatransfers);
    return {generation && device.pci->width ? FoundValue(spell_pcie(*generation, *device.pci->width)) : FoundValue()};
  }
  std::vector<FoundValue> values;
  for (const Port& port : device.ports) {
    if (port.role != PortRole::Data || !port.active()) continue;
    const auto value = value_on_port(property, of_interface, device, port);
    if (value && std::ranges::count(values, *value) == 0) values.push_back(*value);
  }
  return values;
}

/// The last whose glob matches, or else the one without a glob.
const Expectation* expectation_for(const std::vector<Expectation>& expected, Property property, const Device& device) {
  const Expectation* chosen = nullptr;
  for (const Expectation& each : expected) {
    if (each.property != property) continue;
    if (each.devices.empty() ? chosen == nullptr : DeviceFilter{{each.devices}}.admits(device.name)) chosen = &each;
  }
  return chosen;
}

bool is_faster(Property property, const std::string& found, const std::string& expected) {
  if (property == Property::Rate) return parse_bit_rate(found).value_or(0) > parse_bit_rate(expected).value_or(0);
  const auto width = [](const std::string& link) { return parse_unsigned(link.substr(link.find('x') + 1)); };
  return property == Property::Pcie && natural_less(expected, found) && width(found) >= width(expected);
}

std::string_view title_of(Property property) {
  constexpr auto kTitles =
      names("rate", "link layer", "MTU", "firmware", "PCIe link", "adaptive routing", "PFC", "trust");
  return kTitles.at(static_cast<std::size_t>(property));
}

}  // namespace

std::string Expectation::text() const { return (devices.empty() ? "" : devices + "=") + join(values, "|"); }

Status add_expectation(std::vector<Expectation>& expected, Property property, std::string_view text) {
  Expectation added{property};
  if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
    added.devices = trim(text.substr(0, equals));
    text.remove_prefix(equals + 1);
  }
  for (const std::string_view value : split(text, '|'))
    added.values.push_back(TRY(parse_property(property, trim(value))));
  const auto same = std::ranges::find_if(
      expected, [&](const Expectation& other) { return other.property == property && other.devices == added.devices; });
  if (same == expected.end()) {
    expected.push_back(std::move(added));
    return {};
  }
  // As from the list [3, 4].
  const auto both = parse_priorities(join(same->values, "|") + "," + join(added.values, "|"));
  if (property != Property::Pfc || !both) {
    return Error{"it has two values for the same devices", "write GLOB=VALUE for some devices, or A|B to allow either"};
  }
  same->values = {*both};
  return {};
}

std::string Comparison::text() const {
  if (!found) return fmt::format("{} cannot be read", title_of(property));
  return printable(fmt::format("{} {}{}", title_of(property), *found, matches ? "" : " instead of " + expected));
}

std::vector<Comparison> compare_with_expected(const std::vector<Expectation>& expected, const Device& device) {
  std::vector<Comparison> comparisons;
  for (const Property property : all_of_enum<Property>()) {
    const Expectation* wanted = expectation_for(expected, property, device);
    if (wanted == nullptr) continue;
    const bool of_interface = property == Property::Mtu && is_interface_mtu(*wanted);
    for (const FoundValue& found : values_on_device(property, of_interface, device)) {
      const auto is_slower = [&](const std::string& value) { return is_faster(property, *found, value); };
      comparisons.push_back({property, join(wanted->values, " or "), found,
                             found && std::ranges::count(wanted->values, *found) > 0,
                             found && std::ranges::any_of(wanted->values, is_slower)});
    }
  }
  return comparisons;
}

std::vector<Expectation> expectations_met_by(const std::vector<Device>& devices) {
  std::vector<Expectation> met;
  for (const Property property : all_of_enum<Property>()) {
    std::vector<Expectation> each_device;
    bool all_read = true;
    for (const Device& device : devices) {
      Expectation own{property, device.name};
      for (const FoundValue& value : values_on_device(property, false, device)) {
        if (value) own.values.push_back(*value);
        all_read = all_read && value;
      }
      if (!own.values.empty() && parse_property(property, own.values.front())) each_device.push_back(std::move(own));
    }
    if (each_device.empty()) continue;
    const auto usual = std::ranges::max(each_device, {}, [&](const Expectation& one) {
                         return std::ranges::count(each_device, one.values, &Expectation::values);
                       }).values;
    // A value for every NIC would also be asked of those on which it cannot be read.
    if (all_read) met.push_back({property, "", usual});
    for (Expectation& own : each_device) {
      if (!all_read || own.values != usual) met.push_back(std::move(own));
    }
  }
  return met;
}

}  // namespace rdmatop::analysis
