#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/port.hpp"
#include "probes/fault.hpp"
#include "probes/path/path_settings.hpp"

namespace rdmatop::probes {

struct AddressRange {
  Gid base;
  unsigned bits = 0;  ///< Of the whole GID, so 96 more than an IPv4 prefix has.

  /// "10.1.0.0/16", "2001:db8::/32"
  static std::optional<AddressRange> parse(std::string_view text);
  bool holds(const Gid& gid) const;
};

struct GidChoice {
  GidEntry entry;
  std::string why;
};

/// The entry of a RoCE port's table that NCCL (2.21.5 and later) would use. `table` has the entries in use, in order.
Checked<GidChoice> choose_gid(const std::vector<GidEntry>& table, const GidRule& rule);

}  // namespace rdmatop::probes
