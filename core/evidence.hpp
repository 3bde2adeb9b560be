#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/address_book.hpp"
#include "core/finding.hpp"
#include "core/result.hpp"
#include "core/signal.hpp"

namespace rdmatop {

struct TimeWindow {
  WallTime from, to;
};

/// What one device did within a window.
struct DeviceHistory {
  std::map<Signal, std::uint64_t> increases;
  bool link_watched = false;    ///< Its port state was read, so a quiet link is known to have been quiet.
  bool port_went_down = false;  ///< Not a port that was down all along: many hosts have one without a cable.
  std::optional<std::uint64_t> peak_qps, qp_limit;
  std::set<FindingId> findings;  ///< Warnings and worse.
};

struct HostHistory {
  std::map<std::string, DeviceHistory> devices;  ///< The findings about the host itself are under "".
  WallTime last_seen;
  bool unreachable = false;  ///< It was asked after `last_seen`, and did not answer.
};

enum class EvidenceKind { Prometheus, Recording };
constexpr auto enum_names(EvidenceKind) { return names("prometheus", "recording"); }

/// Something that knows what the hosts' NICs were doing.
class EvidenceSource {
 public:
  virtual ~EvidenceSource() = default;
  virtual EvidenceKind kind() const = 0;
  /// Adds the owners of `wanted`, and perhaps of other addresses. With no window, as they are lately.
  virtual Status add_addresses(const std::vector<std::string>& wanted, const std::optional<TimeWindow>& window,
                               AddressBook& book) = 0;
  /// For a source that knows one host only. Known after add_addresses.
  virtual std::optional<std::string> sole_host() const { return {}; }
  /// Nothing where it has no sample of the host in the window.
  virtual Result<std::optional<HostHistory>> history_of(const std::string& host,
                                                        const std::optional<TimeWindow>& window) = 0;
};

}  // namespace rdmatop
