#pragma once

#include <atomic>
#include <functional>

#include "diagnosis/fleet/fleet_diagnosis.hpp"
#include "tui/terminal.hpp"

namespace rdmatop::tui {

struct FleetViewOptions {
  TerminalStyle style;
  /// Unset for a fixed time. It runs on a thread that nobody waits for, so it must own what it uses.
  std::function<Result<diagnosis::FleetVerdict>()> read_again;
};

/// Until the user quits, `stop` is set or the terminal closes.
Status run_fleet_view(diagnosis::FleetVerdict first, const FleetViewOptions& options, const std::atomic<bool>& stop);

}  // namespace rdmatop::tui
