#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/assessment.hpp"
#include "analysis/series.hpp"

namespace rdmatop::analysis {

struct PcieRate {
  double gigatransfers = 0;
  std::uint64_t width = 0;

  double bits_per_second() const;
  /// "32 GT/s x16"
  std::string text() const;
};

struct PcieLink {
  std::string upper;  ///< The root port or downstream port. Empty where that end cannot be seen.
  std::string lower;  ///< The NIC, or a switch's upstream port.
  PcieRate now;
  PcieRate possible;   ///< What both ends support.
  PcieRate lower_max;  ///< What the lower end supports.

  bool degraded() const { return now.gigatransfers < possible.gigatransfers || now.width < possible.width; }
  /// "between 0000:30:01.0 and 0000:31:00.0"
  std::string place() const;
};

/// From the NIC up to its root port, less those whose speed is not known. The hop inside a switch is no link.
std::vector<PcieLink> pcie_links(const PciFunction& pci);
/// The slowest of those that are degraded, or else of all.
std::optional<PcieLink> weakest_pcie_link(const PciFunction& pci);
/// The NIC's and its bridges' together. Unknown where none of them has AER.
std::optional<AerCounts> aer_of_path(const PciFunction& pci);

/// Follows the AER counts of a NIC and its bridges.
class AerTracker {
 public:
  std::vector<AerActivity> update(const PciFunction& pci, MonoTime now, WallTime wall_time);

 private:
  struct Track {
    AerCounts last;
    Series corrected;
    AerActivity activity;
  };
  std::map<std::string, Track> tracks_;
};

}  // namespace rdmatop::analysis
