#include "tui/pages/owners.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rdmatop::tui {

namespace {

bool shows_resources(const Frame& frame) {
  const std::vector<Device>& devices = frame.snapshot().devices;
  return std::any_of(devices.begin(), devices.end(),
                     [](const Device& d) { return d.resources[ResourceKind::Qp].used.has_value(); });
}

}  // namespace

Subject owner_of(const Owner& owner, bool by_job) {
  if (by_job && owner.kind == OwnerKind::Process && owner.process.job) return {.name = owner.process.job->title()};
  return {.pid = owner.pid(), .name = owner.label()};
}

OwnerIndex::OwnerIndex(const Device& device, const std::optional<Subject>& scope) : unscoped_(!scope) {
  for (const Owner& owner : device.owners) {
    const Entry entry{&owner, !scope || owner_of(owner, false) == scope || owner_of(owner, true) == scope};
    if (owner.pid()) {
      processes_[*owner.pid()] = entry;
    } else {
      others_.push_back(entry);
    }
  }
}

OwnerIndex::Entry OwnerIndex::find(std::optional<int> pid, const std::string& kernel_module) const {
  if (pid) {
    const auto found = processes_.find(*pid);
    return found != processes_.end() ? found->second : Entry{nullptr, unscoped_};
  }
  // An empty module name matches the unknown owner.
  Entry found{nullptr, unscoped_};
  for (const Entry& entry : others_) {
    if (entry.owner->kernel_module == kernel_module && (found.owner == nullptr || entry.in_scope)) found = entry;
  }
  return found;
}

std::string owner_name(const Owner* owner, const std::string& kernel_module) {
  if (!kernel_module.empty()) return "[" + kernel_module + "]";
  return owner != nullptr ? owner->process.command : "";
}

void draw_scope(Region& region, const ViewState& state) {
  if (!state.owner) return;
  region.take_top(1).padded().put(0, 0, {{"Only showing "}, {state.owner->name, Tone::Strong}});
}

std::string_view why_no_owner(const Frame& frame) {
  return shows_resources(frame) ? "No visible process owns RDMA resources."
                                : "Unknown: RDMA netlink does not show these devices.";
}

std::string why_none_listed(const PageInput& input, std::string_view what) {
  const std::vector<Device>& devices = input.frame.snapshot().devices;
  if (std::any_of(devices.begin(), devices.end(), [](const Device& d) { return d.qp_table != nullptr; })) {
    return fmt::format("No {} are listed.", what);
  }
  if (input.frame.replay) return fmt::format("This sample was recorded without a list of {}.", what);
  if (shows_resources(input.frame)) return fmt::format("Listing the {}…", what);
  return fmt::format("{} cannot be listed: RDMA netlink does not show these devices.", what);
}

}  // namespace rdmatop::tui
