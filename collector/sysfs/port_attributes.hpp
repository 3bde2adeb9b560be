#pragma once

#include <string>

#include "collector/device_location.hpp"
#include "core/port.hpp"

namespace rdmatop::collector {

/// Everything about a port but its counters: state, rate, addresses and the name of its netdev.
void read_port_attributes(const DeviceLocation& location, Port& port);

}  // namespace rdmatop::collector
