#include <algorithm>
#include <cmath>

#include "analysis/links/link_facts.hpp"
#include "analysis/links/module_levels.hpp"
#include "analysis/links/pcie_path.hpp"
#include "core/units.hpp"
#include "report/causes_json.hpp"
#include "report/json.hpp"
#include "report/links.hpp"

namespace rdmatop::report {
namespace {

double hundredths_of_dbm(double milliwatts) { return std::round(100 * analysis::to_dbm(milliwatts)) / 100; }

Json module_limits_json(const ModuleLimits& limits, double (*convert)(double)) {
  const auto value = [&](const std::optional<double>& limit) { return limit ? Json(convert(*limit)) : Json(); };
  return {{"low_alarm", value(limits.low_alarm)},
          {"low_warning", value(limits.low_warning)},
          {"high_warning", value(limits.high_warning)},
          {"high_alarm", value(limits.high_alarm)}};
}

Json light_json(const Light& light) {
  if (light.milliwatts.empty()) return {};
  return {{"lanes_dbm", json_array(light.milliwatts, hundredths_of_dbm)},
          {"limits_dbm", module_limits_json(light.limits, hundredths_of_dbm)}};
}

Json module_json(const Module& module) {
  return {{"kind", name_of(module.kind)},
          {"form", or_null(module.form)},
          {"vendor", or_null(module.vendor)},
          {"part", or_null(module.part)},
          {"serial", or_null(module.serial)},
          {"celsius", or_null(module.celsius)},
          {"limits_celsius", module_limits_json(module.celsius_limits, [](double same) { return same; })},
          {"rx", light_json(module.rx)},
          {"tx", light_json(module.tx)}};
}

/// The switch port's counts under their own names, or else ours.
Json cable_counts_json(const analysis::CableActivity& activity, bool far) {
  constexpr std::string_view kFar = "far_";
  Json json;
  for (const CableCount kind : all_of_enum<CableCount>()) {
    const auto total = activity.cable->counts[kind];
    if (!total || name_of(kind).starts_with(kFar) != far) continue;
    json[std::string(name_of(kind).substr(far ? kFar.size() : 0))] = {{"total", *total},
                                                                      {"increase", or_null(activity.rise[kind])}};
  }
  return json;
}

Json far_end_json(const analysis::CableActivity& activity) {
  const FarEnd& end = *activity.cable->far_end;
  return {{"switch", or_null(end.switch_name())},
          {"port", or_null(end.port)},
          {"id", or_null(end.id)},
          {"lid", or_null(end.lid)},
          {"max_frame_bytes", or_null(end.max_frame_bytes)},
          {"source", name_of(end.source)},
          {"remembered", end.remembered},
          {"counters", cable_counts_json(activity, true)}};
}

Json phy_json(const analysis::CableActivity& activity) {
  const Cable& cable = *activity.cable;
  const auto bin_json = [](const FecBin& bin) {
    return Json{{"low", bin.low}, {"high", bin.high}, {"codewords", bin.codewords}};
  };
  Json json{{"window_seconds", activity.span > 0s ? Json(to_seconds(activity.span)) : Json()},
            {"raw_ber", or_null(activity.raw_ber)},
            {"effective_ber", or_null(activity.effective_ber)},
            {"lane_errors", activity.rise.lane_errors.empty() ? Json() : Json(activity.rise.lane_errors)},
            {"fec_histogram", activity.rise.histogram.empty() ? Json() : json_array(activity.rise.histogram, bin_json)},
            {"counters", cable_counts_json(activity, false)},
            {"down_reason", or_null(cable.down_reason)},
            {"last_down", nullptr}};
  if (const auto& down = cable.last_down) {
    json["last_down"] = {{"reason", or_null(down->reason)},
                         {"far_reason", or_null(down->far_reason)},
                         {"caused_by", name_of(down->receiver)},
                         {"commanded", down->commanded}};
  }
  return json;
}

Json pcie_link_json(const analysis::PcieLink& link) {
  return {{"upper", or_null(link.upper)},
          {"lower", link.lower},
          {"gigatransfers", link.now.gigatransfers},
          {"width", link.now.width},
          {"possible_gigatransfers", link.possible.gigatransfers},
          {"possible_width", link.possible.width},
          {"degraded", link.degraded()}};
}

Json pcie_path_json(const PciFunction& pci) {
  const auto weakest = analysis::weakest_pcie_link(pci);
  Json errors;
  const auto add_errors = [&](const std::string& address, const std::optional<AerCounts>& aer) {
    if (aer)
      errors.push_back(
          {{"address", address}, {"corrected", aer->corrected}, {"nonfatal", aer->nonfatal}, {"fatal", aer->fatal}});
  };
  add_errors(pci.address, pci.aer);
  std::for_each(pci.bridges.rbegin(), pci.bridges.rend(),
                [&](const PciBridge& bridge) { add_errors(bridge.address, bridge.aer); });
  return {{"address", pci.address},
          {"links", json_array(analysis::pcie_links(pci), pcie_link_json)},
          {"weakest", weakest ? pcie_link_json(*weakest) : Json()},
          {"errors", errors}};
}

Json cable_json(const analysis::CableActivity* activity, const Snapshot& snapshot) {
  const Cable* cable = activity != nullptr ? activity->cable : nullptr;
  if (cable == nullptr) {
    return {{"far_end", nullptr},
            {"module", nullptr},
            {"phy", nullptr},
            {"read_at", nullptr},
            {"unknown", {{"cable", "it was not read"}}}};
  }
  return {{"far_end", cable->far_end ? far_end_json(*activity) : Json()},
          {"module", cable->module ? module_json(*cable->module) : Json()},
          {"phy", phy_json(*activity)},
          {"read_at", format_iso_time(snapshot.wall_time - (snapshot.taken_at - cable->read_at))},
          {"unknown", cable->missing}};
}

Json port_link_json(const Device& device, const analysis::PortActivity& activity, const Snapshot& snapshot) {
  const Port& port = *activity.port;
  Json json{{"device", device.name},
            {"port", port.number},
            {"state", name_of(port.state)},
            {"link_layer", name_of(port.link_layer)},
            {"netdev", port.netdev ? Json(port.netdev->name) : Json()},
            {"rate_bits_per_second", or_null(port.rate_bits_per_second)}};
  json.update(cable_json(activity.cables.empty() ? nullptr : &activity.cables.front(), snapshot));
  json["pcie"] = device.pci ? pcie_path_json(*device.pci) : Json();
  json["bond_members"] = Json::array();
  for (const analysis::CableActivity& member : activity.cables) {
    if (member.cable->member.empty()) continue;
    json["bond_members"].push_back({{"netdev", member.cable->member}, {"up", member.cable->link_up}});
    json["bond_members"].back().update(cable_json(&member, snapshot));
  }
  return json;
}

}  // namespace

std::string links_json(const LinksReport& links) {
  const Snapshot& snapshot = *links.assessment.snapshot;
  Json json = json_document();
  json["host"] = or_null(snapshot.host.name);
  json["time"] = format_iso_time(snapshot.wall_time);
  json["links"] = Json::array();
  for (const analysis::DeviceActivity& device : links.assessment.devices) {
    for (const analysis::PortActivity& port : device.ports) {
      if (port.port->has_own_link()) json["links"].push_back(port_link_json(*device.device, port, snapshot));
    }
  }
  json["findings"] = json_array(links.findings(), finding_json);
  return json_line(json);
}

}  // namespace rdmatop::report
