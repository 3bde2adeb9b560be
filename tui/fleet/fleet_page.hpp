#pragma once

#include "tui/draw/canvas.hpp"
#include "tui/fleet/fleet_model.hpp"

namespace rdmatop::tui {

/// The map of hosts by rail, the suspects, and the chosen one's reasons.
void draw_fleet_page(Canvas& canvas, FleetModel& model);

}  // namespace rdmatop::tui
