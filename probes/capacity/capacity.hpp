#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/result.hpp"
#include "probes/path/ports.hpp"
#include "probes/probe_report.hpp"
#include "probes/transports.hpp"

namespace rdmatop::probes {

struct CapacityOptions {
  std::string device;
  Transport transport = Transport::Rc;  ///< RC, UC or UD.
  QueueSizes sizes{.depth = 1};
  std::optional<std::uint64_t> max_qps;
  /// Continues until the device refuses. The margin of free memory still applies.
  bool past_device_margin = false;
  std::optional<std::uint64_t> in_use_before;
  /// Asked several times a second, with the QPs made so far. An error ends the test, and is its result.
  std::function<Status(std::uint64_t created)> check_continue;
};

/// The one device that `selection` admits. `note` is told of those that were left out for having no data port.
Result<std::string> only_device(const PortSelection& selection, const std::function<void(const std::string&)>& note);

/// Creates QPs until something stops it, and frees them all.
Result<CapacityReport> measure_capacity(const CapacityOptions& options);

}  // namespace rdmatop::probes
