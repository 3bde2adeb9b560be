#pragma once

#include <optional>
#include <vector>

#include "tui/draw/canvas.hpp"
#include "tui/state.hpp"

/// What the pages about ports share.
namespace rdmatop::tui {

struct PortView {
  const analysis::DeviceActivity* device_activity;
  const analysis::PortActivity* activity;

  const Device& device() const { return *device_activity->device; }
  const Port& port() const { return *activity->port; }
  std::string name() const { return port_name(device().name, port().number); }
  Subject subject() const { return {device().name, port().number}; }
  Span state() const;
  /// Of those about this port or its whole device. Null if there is none.
  const Finding* worst_finding(const Frame& frame) const;
};

/// In natural order, without switchdev representors.
std::vector<PortView> all_ports(const Frame& frame);
/// ViewState::port, unless it no longer exists.
std::optional<PortView> port_in_focus(const PageInput& input);
/// The port's name and main facts, on the top row of `region`, which is cut off.
void draw_port_heading(Region& region, const PageInput& input);

}  // namespace rdmatop::tui
