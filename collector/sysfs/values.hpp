#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/device.hpp"

/// The text of sysfs files, as values. No I/O.
namespace rdmatop::collector {

/// "4: ACTIVE", or the bare name.
PortState parse_port_state(std::string_view text);
/// "5: LinkUp", or the bare name.
PhysicalState parse_physical_state(std::string_view text);

struct LinkRate {
  std::optional<std::uint64_t> bits_per_second;
  std::string width_and_speed;
};
/// "400 Gb/sec (4X NDR)"
LinkRate parse_rate(std::string_view text);

/// "32.0 GT/s PCIe"
std::optional<double> parse_pcie_speed(std::string_view text);
/// From the three aer_dev_ files, whose lines are a name and a count.
AerCounts parse_aer(std::string_view correctable, std::string_view nonfatal, std::string_view fatal);
/// "0000:00ff:fe00:0001"
std::optional<std::uint64_t> parse_guid(std::string_view text);
/// The value in a line "KEY=value", as in uevent files.
std::string_view uevent_value(std::string_view text, std::string_view key);
/// "Global tclass=106"
std::optional<int> parse_forced_traffic_class(std::string_view text);
/// Whether a bridge's PCI configuration space has ACS set to redirect peer-to-peer traffic. Unknown where the
/// extended space is missing, as it is for every reader but root.
std::optional<bool> acs_redirects(std::string_view config_space);

}  // namespace rdmatop::collector
