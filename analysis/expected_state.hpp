#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/device.hpp"
#include "core/result.hpp"

/// What the operator says that this host's NICs must be like.
namespace rdmatop::analysis {

/// Each is the flag --expect-NAME.
enum class Property { Rate, LinkLayer, Mtu, Firmware, Pcie, AdaptiveRouting, Pfc, Trust };
constexpr auto enum_names(Property) {
  return names("rate", "link-layer", "mtu", "firmware", "pcie", "adaptive-routing", "pfc", "trust");
}

struct Expectation {
  Property property = Property::Rate;
  std::string devices;              ///< A glob. Empty for every NIC that no glob names.
  std::vector<std::string> values;  ///< Any of them will do.

  /// As add_expectation() takes it.
  std::string text() const;
};

/// `text` is "[GLOB=]VALUE[|VALUE...]".
Status add_expectation(std::vector<Expectation>& expected, Property property, std::string_view text);

struct Comparison {
  Property property = Property::Rate;
  std::string expected;
  std::optional<std::string> found;  ///< Unknown where it cannot be read.
  bool matches = false;
  bool better = false;  ///< A faster link than expected.

  /// Printable: "rate 200G instead of 400G", "rate 400G", "rate cannot be read"
  std::string text() const;
};

/// For each expectation that applies to a NIC, or to its active data ports.
std::vector<Comparison> compare_with_expected(const std::vector<Expectation>& expected, const Device& device);

/// Expectations that these devices meet: for each property the most common value, and the devices that have another.
std::vector<Expectation> expectations_met_by(const std::vector<Device>& devices);

}  // namespace rdmatop::analysis
