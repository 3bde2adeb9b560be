#include "tui/fleet/fleet_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::tui {
namespace {

using diagnosis::RankedSuspect;

bool is_about(const RankedSuspect& suspect, const std::string& host) {
  return suspect.host == host || std::ranges::count(suspect.on_switch, host) > 0;
}

/// False for a key that does not scroll. Drawing keeps it within the text.
bool scroll_overlay(Overlay& overlay, Key pressed) {
  Viewport& viewport = overlay.viewport;
  const std::size_t rows = pressed == key::kPageUp || pressed == key::kPageDown ? viewport.rows : 1;
  const bool up = pressed == key::kUp || pressed == key::kPageUp,
             down = pressed == key::kDown || pressed == key::kPageDown;
  if (up) viewport.top -= std::min(viewport.top, rows);
  if (down) viewport.top += rows;
  return up || down;
}

std::string port_facts(const FleetPort& port) {
  std::vector<std::string> facts{port.hung ? "hung" : port.inactive ? std::string(name_of(*port.inactive)) : "up"};
  const auto add = [&](bool is_known, std::string fact) {
    if (is_known) facts.push_back(std::move(fact));
  };
  add(port.role != PortRole::Data, std::string(name_of(port.role)));
  add(port.link_bits_per_second && !port.inactive, "at " + format_bit_rate(port.link_bits_per_second.value_or(0)));
  add(port.sent_bits_per_second.has_value(), "sends " + format_bit_rate(port.sent_bits_per_second.value_or(0)));
  add(port.mtu.has_value(), fmt::format("MTU {:.0f}", port.mtu.value_or(0)));
  add(!port.switch_name.empty(), FarEnd{.name = port.switch_name, .port = port.switch_port}.label());
  add(!port.firmware.empty(), "firmware " + port.firmware);
  for (const auto& [signal, count] : port.increases)
    add(signal != Signal::TxPackets, fmt::format("{} +{}", name_of(signal), format_si(count)));
  for (const auto& [id, finding] : port.findings)
    add(true, fmt::format("{}{}", name_of(id), finding.active ? "" : " (cleared)"));
  return join(facts, ", ");
}

}  // namespace

void FleetModel::receive(diagnosis::FleetVerdict fresh) {
  const bool is_first = verdict.fleet.hosts.empty();
  const std::string host_name = is_first ? "" : verdict.fleet.hosts[host].name;
  const std::string chosen = verdict.suspects.empty() ? "" : suspect_name(verdict.suspects[suspect]);
  verdict = std::move(fresh);
  problem.clear();
  mark_nics();
  const auto position_in = [](const auto& list, auto is_wanted) {
    return static_cast<std::size_t>(std::ranges::find_if(list, is_wanted) - list.begin()) %
           std::max<std::size_t>(list.size(), 1);
  };
  host = position_in(verdict.fleet.hosts, [&](const FleetHost& each) { return each.name == host_name; });
  suspect = position_in(verdict.suspects, [&](const RankedSuspect& each) { return suspect_name(each) == chosen; });
  if (is_first) choose_suspect(0);
}

void FleetModel::mark_nics() {
  std::map<std::string, std::size_t, decltype(&natural_less)> rail_of(natural_less);
  for (const FleetHost& each : verdict.fleet.hosts) {
    for (const FleetPort& port : each.ports) {
      if (port.role == PortRole::Data) rail_of.emplace(port.device, 0);
    }
  }
  rails.clear();
  for (auto& [device, position] : rail_of) {
    position = rails.size();
    rails.push_back(device);
  }
  std::map<std::size_t, NicMark> of_nic;
  std::map<std::string, NicMark> of_host;
  for (const std::size_t nic : verdict.affected) of_nic[nic] = NicMark::Affected;
  for (const RankedSuspect& each : verdict.suspects) {
    const NicMark mark = each.severity == Severity::Critical ? NicMark::Critical : NicMark::Warning;
    for (const std::size_t nic : each.nics) of_nic[nic] = std::max(of_nic[nic], mark);
    if (each.nics.empty()) of_host[each.host] = std::max(of_host[each.host], mark);
  }
  marks.clear();
  std::size_t nic = 0;
  for (const FleetHost& each : verdict.fleet.hosts) {
    const bool is_unknown = each.data > HostData::Partial || each.ports.empty();
    const NicMark of_all = std::max(of_host[each.name], is_unknown ? NicMark::Unknown : NicMark::Absent);
    std::vector<NicMark>& own = marks.emplace_back(rails.size(), of_all);
    for (const FleetPort& port : each.ports) {
      const NicMark mark = std::max(of_nic[nic++], port.inactive ? NicMark::Absent : NicMark::Fine);
      if (const auto rail = rail_of.find(port.device); rail != rail_of.end())
        own[rail->second] = std::max(own[rail->second], mark);
    }
  }
}

void FleetModel::choose_suspect(std::size_t index) {
  if (index >= verdict.suspects.size()) return;
  suspect = index;
  const std::vector<FleetHost>& hosts = verdict.fleet.hosts;
  const auto first =
      std::ranges::find_if(hosts, [&](const FleetHost& each) { return is_about(verdict.suspects[index], each.name); });
  if (first != hosts.end()) host = first - hosts.begin();
}

Document FleetModel::suspect_details(std::size_t index) const {
  const RankedSuspect& chosen = verdict.suspects[index];
  Document text;
  append_list(text, "Why", {fmt::format("{}. Confidence: {}", chosen.why, name_of(chosen.confidence))});
  append_list(text, "Cause", describe_causes(chosen.likely));
  append_list(text, "Next", chosen.next, Tone::Accent);
  return text;
}

Overlay FleetModel::host_details() const {
  const FleetHost& chosen = verdict.fleet.hosts[host];
  Overlay details{chosen.name};
  append_list(details.text, "Data",
              {std::string(name_of(chosen.data)) +
               (chosen.last_seen ? ", last at " + format_date_time(*chosen.last_seen) : "")});
  if (!chosen.jobs.empty()) append_list(details.text, "Jobs", {join({chosen.jobs.begin(), chosen.jobs.end()}, ", ")});
  for (const FleetPort& port : chosen.ports)
    append_list(details.text, port_name(port.device, port.port), {port_facts(port)});
  for (std::size_t i = 0; i < verdict.suspects.size(); ++i) {
    if (!is_about(verdict.suspects[i], chosen.name)) continue;
    details.text.emplace_back();
    append_list(details.text, "Suspect", {verdict.suspects[i].headline()}, Tone::Strong);
    for (Paragraph& paragraph : suspect_details(i)) details.text.push_back(std::move(paragraph));
  }
  return details;
}

void FleetModel::type(Key pressed) {
  if (pressed == key::kEscape || pressed == key::kEnter) {
    typed.reset();
    if (pressed == key::kEnter) overlay = host_details();
    return;
  }
  if (pressed == key::kBackspace && !typed->empty()) typed->pop_back();
  if (pressed > U' ' && pressed < key::kBackspace) typed->push_back(static_cast<char>(pressed));
  const std::vector<FleetHost>& hosts = verdict.fleet.hosts;
  const auto found = std::ranges::find_if(hosts, [&](const FleetHost& each) { return contains(each.name, *typed); });
  if (found != hosts.end()) host = found - hosts.begin();
}

void FleetModel::press(Key pressed) {
  if (typed) return type(pressed);
  if (overlay) {
    if (!scroll_overlay(*overlay, pressed) && pressed != key::kRedraw) overlay.reset();
    return;
  }
  const std::size_t last = verdict.fleet.hosts.size() - 1;
  switch (pressed) {
    case U'q': quit = true; break;
    case key::kUp: choose_suspect(suspect - std::min<std::size_t>(suspect, 1)); break;
    case key::kDown: choose_suspect(suspect + 1); break;
    case key::kLeft: host -= std::min<std::size_t>(host, 1); break;
    case key::kRight: host = std::min(host + 1, last); break;
    case key::kPageUp: host -= std::min(host, 10 * hosts_in_cell); break;
    case key::kPageDown: host = std::min(host + 10 * hosts_in_cell, last); break;
    case key::kHome: host = 0; break;
    case key::kEnd: host = last; break;
    case U'/': typed.emplace(); break;
    case key::kEnter: overlay = host_details(); break;
    case U'd':
      if (!verdict.suspects.empty()) overlay = {verdict.suspects[suspect].headline(), suspect_details(suspect)};
      break;
    case U'n':
      overlay = {"Notes"};
      append_list(overlay->text, "Note", verdict.notes.empty() ? std::vector<std::string>{"none"} : verdict.notes);
      break;
    default: break;
  }
}

}  // namespace rdmatop::tui
