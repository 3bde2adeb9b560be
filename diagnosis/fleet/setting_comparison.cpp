#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "core/units.hpp"
#include "diagnosis/fleet/comparisons.hpp"
#include "diagnosis/nics/odd_ones.hpp"

namespace rdmatop::diagnosis {
namespace {

struct ComparedSetting {
  std::string_view noun, what;
  std::string (*value)(const FleetPort&);  ///< Empty where it is unknown or means nothing.
  CauseList causes;
  FaultRank rank = FaultRank::Setting;
  bool of_model = false;    ///< Alike in all cards of a model, and not only along a rail.
  bool only_lower = false;  ///< A higher value than usual does no harm.
};

bool is_in_use(const FleetPort& port) { return port.role == PortRole::Data && !port.inactive; }

std::string link_state_of(const FleetPort& port) {
  if (port.findings.contains(FindingId::LinkDown) || port.was_active) return "";
  return is_in_use(port) ? "up" : port.inactive && port.role != PortRole::Management ? "down" : "";
}

std::string gigabits_of(const FleetPort& port) {
  return is_in_use(port) && port.link_bits_per_second > 0 ? fmt::format("{:.0f} Gb/s", *port.link_bits_per_second / 1e9)
                                                          : "";
}

constexpr ComparedSetting kComparedSettings[] = {
    {"link", "has no link, unlike the rest of its rail", link_state_of, "link_fault unused_port", FaultRank::OldFailure,
     false, true},
    {"link rate", "has a slower link than the rest of its rail", gigabits_of, "slow_link", FaultRank::Slow, false,
     true},
    {"RDMA MTU", "has a different MTU from the rest of its rail",
     [](const FleetPort& port) { return is_in_use(port) && port.mtu ? fmt::format("{:.0f}", *port.mtu) : ""; },
     "mtu_mismatch"},
    {"adaptive routing", "has adaptive routing set unlike the rest of its rail",
     [](const FleetPort& port) { return is_in_use(port) ? port.adaptive_routing : ""; }, "ar_mismatch"},
    {"firmware", "has different firmware from other NICs of its model",
     [](const FleetPort& port) { return port.firmware; }, "firmware_differs", FaultRank::Setting, true},
};

void compare_setting(const FleetNics& nics, const ComparedSetting& setting, Differences& found) {
  std::map<std::tuple<std::string, std::string, std::string, int, LinkLayer>, std::map<std::size_t, std::string>> alike;
  for (std::size_t nic = 0; nic < nics.ports.size(); ++nic) {
    const FleetPort& port = *nics.ports[nic];
    std::string value = setting.value(port);
    if (value.empty()) continue;
    // Without a board id, only NICs of one name are taken for one model.
    if (setting.of_model) alike[{port.board.empty() ? port.device : port.board, port.driver, "", 0, {}}][nic] = value;
    if (!setting.of_model) alike[{port.device, port.driver, port.board, port.port, port.link_layer}][nic] = value;
  }
  for (const auto& [key, values] : alike) {
    OddOnes odd = find_odd_ones(nics.places, values);
    if (setting.only_lower)
      std::erase_if(odd.odd, [&, &of = values](std::size_t nic) { return natural_less(odd.usual, of.at(nic)); });
    if (odd.odd.empty()) continue;
    if (!odd.are_few) {
      found.notes.push_back(fmt::format("The {} of {} is \"{}\" on {}, and differs on {}: too many to single out.",
                                        setting.noun, std::get<0>(key), odd.usual, count_of(odd.usual_count, "NIC"),
                                        format_count(odd.odd.size())));
      continue;
    }
    for (const std::size_t nic : odd.odd) {
      const std::string why = fmt::format("its {} is {}, and that of {} is {}", setting.noun, values.at(nic),
                                          count_of(odd.usual_count, "other NIC"), odd.usual);
      found.faults.push_back(fault_at(nics.places, nic,
                                      {.suspect = {.reason = SuspectReason::OddOneOut,
                                                   .why = why,
                                                   .what = std::string(setting.what),
                                                   .confidence = Confidence::Medium,
                                                   .causes = setting.causes.all()},
                                       .rank = setting.rank}));
    }
  }
}

}  // namespace

Differences compare_settings(const FleetNics& nics) {
  Differences found;
  for (const ComparedSetting& setting : kComparedSettings) compare_setting(nics, setting, found);
  return found;
}

}  // namespace rdmatop::diagnosis
