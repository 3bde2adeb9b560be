#include "analysis/rules/scope.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

constexpr std::size_t kMaxKernelLines = 4;

bool is_bonded(const Port& port) { return port.netdev && !port.netdev->bond_members.empty(); }

void add_changes(std::vector<std::string>& lines, const std::vector<CounterTrend>& counters, Signal signal,
                 std::string_view whose) {
  for (const auto& [counter, match, trend, ever_read] : counters) {
    if (match.spec == nullptr || match.spec->signal != signal || trend.recent.value_or(0) == 0) continue;
    const std::string member = counter->member.empty() ? "" : " of " + printable(counter->member);
    lines.push_back(fmt::format("{}{} +{} in {}{}", counter->name, member,
                                format_count(*trend.recent / match.spec->scale), format_duration(trend.recent_span),
                                whose));
  }
}

}  // namespace

StepContext DeviceScope::steps() const {
  StepContext context{
      .here = {{"device", device.name},
               {"pci", device.pci ? device.pci->address : ""},
               {"connectx", driver().connectx ? "yes" : ""},
               {"devlink", std::ranges::count(host.health, device.name, &HealthReporter::device) > 0 ? "yes" : ""}}};
  if (!device.ports.empty()) context.link_layer = device.ports.front().link_layer;
  return context;
}

std::string PortScope::name() const { return port_name(device, port); }

StepContext PortScope::steps() const {
  StepContext context = DeviceScope::steps();
  context.here["port"] = std::to_string(port.number);
  context.here["netdev"] = port.netdev ? port.netdev->name : "";
  context.link_layer = port.link_layer;
  return context;
}

std::vector<PortRef> PortScope::siblings() const {
  std::vector<PortRef> found;
  found.reserve(assessment.devices.size());
  for (const DeviceActivity& other : assessment.devices) {
    if (other.device->driver != device.driver || other.device->stale) continue;
    for (const PortActivity& candidate : other.ports) {
      if (&candidate == &activity || !candidate.port->active() || candidate.port->role != PortRole::Data) continue;
      if (candidate.port->link_layer == port.link_layer) found.push_back({other.device, &candidate});
    }
  }
  return found;
}

std::vector<PortRef> PortScope::same_model_ports() const {
  std::vector<PortRef> found = siblings();
  std::erase_if(found, [&](const PortRef& other) {
    return !same_model(device, *other.device) || is_bonded(port) != is_bonded(*other.activity->port);
  });
  return found;
}

std::vector<std::string> PortScope::changes(std::initializer_list<Signal> signals) const {
  std::vector<std::string> lines;
  for (const Signal signal : signals) {
    add_changes(lines, activity.counters, signal, "");
    for (const BoundActivity& bound : activity.bound) {
      if (bound.set->pid)
        add_changes(lines, bound.counters, signal, fmt::format(" on the QPs of pid {}", *bound.set->pid));
    }
  }
  return lines;
}

std::optional<Unchecked> lacking(const PortScope& at, std::initializer_list<Signal> signals, std::string_view what) {
  const auto any = [&](auto test) {
    return std::ranges::any_of(signals, [&](Signal signal) { return test(at.activity[signal]); });
  };
  if (any([](const Trend& trend) { return trend.recent.has_value(); })) return std::nullopt;
  if (any([](const Trend& trend) { return trend.total && !trend.saturated; }))
    return Unchecked{"needs a second sample"};
  if (any([](const Trend& trend) { return trend.saturated; })) return Unchecked{"its counters are saturated"};
  return Unchecked{fmt::format("no counter of {}", what)};
}

std::string port_name(const Device& device, const Port& port) { return printable(port_name(device.name, port.number)); }

std::string times(std::uint64_t count) { return count == 1 ? "once" : count_of(count, "time"); }

std::string describe_event(const KernelEvent& event) {
  return fmt::format("kernel log, {}: {}", format_date_time(event.at), printable(event.text));
}

std::vector<std::string> kernel_evidence(const Host& host, std::string_view device) {
  std::vector<std::string> lines;
  if (!host.kernel_events) return lines;
  for (const KernelEvent& event : *host.kernel_events) {
    if (event.device != device) continue;
    if (lines.size() == kMaxKernelLines) lines.erase(lines.begin());
    lines.push_back(describe_event(event));
  }
  return lines;
}

std::uint64_t usual_value(const std::vector<std::uint64_t>& values) {
  return std::ranges::max(values, {},
                          [&](std::uint64_t value) { return std::pair(std::ranges::count(values, value), value); });
}

void append(std::vector<std::string>& lines, std::vector<std::string> more) {
  std::ranges::move(more, std::back_inserter(lines));
}

}  // namespace rdmatop::analysis
