#include "tui/pages/ports.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/units.hpp"
#include "tui/pages/cells.hpp"

namespace rdmatop::tui {

Span PortView::state() const {
  if (device().stale) return {"STALE", Tone::Warning};
  if (port().role != PortRole::Data)
    return {fmt::format("{} ({})", name_of(port().state), name_of(port().role)), Tone::Dim};
  const Tone not_active = port().state == PortState::Down ? Tone::Critical : Tone::Warning;
  return {std::string(name_of(port().state)), port().active() ? Tone::Good : not_active};
}

const Finding* PortView::worst_finding(const Frame& frame) const {
  for (const Finding& finding : frame.assessment->findings) {
    if (finding.device == device().name && (!finding.port || finding.port == port().number)) return &finding;
  }
  return nullptr;
}

std::vector<PortView> all_ports(const Frame& frame) {
  std::vector<PortView> ports;
  for (const analysis::DeviceActivity& device : frame.assessment->devices) {
    for (const analysis::PortActivity& port : device.ports) {
      if (port.port->role != PortRole::Representor) ports.push_back({&device, &port});
    }
  }
  return ports;
}

std::optional<PortView> port_in_focus(const PageInput& input) {
  for (const PortView& view : all_ports(input.frame)) {
    if (view.subject() == input.state.port) return view;
  }
  return std::nullopt;
}

void draw_port_heading(Region& region, const PageInput& input) {
  const Region row = region.take_top(1).padded();
  const std::optional<PortView> view = port_in_focus(input);
  Line line;
  if (!view) {
    const Subject& gone = input.state.port;
    row.put(0, 0, {{gone.port ? port_name(gone.device, *gone.port) + " has disappeared" : "No port", Tone::Warning}});
    return;
  }
  const Port& port = view->port();
  append_fact(line, {view->name(), Tone::Strong});
  append_fact(line, view->state());
  if (view->device().stale) {
    const Duration age = input.frame.snapshot().taken_at - view->device().read_at;
    const bool ever_read = view->device().read_at != MonoTime();
    append_fact(line, {ever_read ? "last answered " + format_duration(age) + " ago" : "no answer yet", Tone::Warning});
  }
  if (const auto rate = port.capacity_bits_per_second()) append_fact(line, {format_bit_rate(*as_number(rate))});
  if (port.link_layer != LinkLayer::Unknown) append_fact(line, {std::string(name_of(port.link_layer))});
  if (const std::vector<Port>& planes = view->device().planes; !planes.empty())
    append_fact(line, {fmt::format("{} of {} planes", std::ranges::count_if(planes, &Port::active), planes.size())});
  if (port.netdev) append_fact(line, {port.netdev->name});
  if (port.active_mtu) append_fact(line, {fmt::format("MTU {}", *port.active_mtu)});
  append_fact(line, {view->device().driver});
  row.put(0, 0, line);
}

}  // namespace rdmatop::tui
