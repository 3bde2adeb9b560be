#include "collector/links/lldp.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

#include "core/text.hpp"
#include "os/files.hpp"
#include "os/subprocess.hpp"

namespace rdmatop::collector {
namespace {

struct LldpNeighbour {
  FarEnd end;
  bool is_switch = false;
};

/// In json0 every element is a list.
const nlohmann::json& lldp_list(const nlohmann::json& parent, const char* key) {
  static const auto& none = *new nlohmann::json(nlohmann::json::value_t::array);
  const auto found = parent.find(key);
  return found != parent.end() && found->is_array() ? *found : none;
}

const nlohmann::json& lldp_first(const nlohmann::json& parent, const char* key) {
  const nlohmann::json& list = lldp_list(parent, key);
  return list.empty() ? list : list.front();
}

std::string lldp_text(const nlohmann::json& element, const char* key = "value") {
  constexpr std::size_t kLongestTlvText = 255;
  const auto found = element.find(key);
  return found != element.end() && found->is_string() ? found->get<std::string>().substr(0, kLongestTlvText) : "";
}

/// Many switches identify a port by a MAC address or an index, and put its name in the description.
std::string lldp_port_name(const nlohmann::json& port) {
  const std::string id = lldp_text(lldp_first(port, "id")), description = lldp_text(lldp_first(port, "descr"));
  const bool is_name = lldp_text(lldp_first(port, "id"), "type") != "mac" && !parse_unsigned(id);
  return is_name || description.empty() ? id : description;
}

LldpNeighbour lldp_neighbour(const nlohmann::json& entry) {
  constexpr std::uint64_t kSmallestFrame = 64;
  const nlohmann::json &chassis = lldp_first(entry, "chassis"), &port = lldp_first(entry, "port");
  LldpNeighbour neighbour{{.source = FarEndSource::Lldp,
                           .name = lldp_text(lldp_first(chassis, "name")),
                           .port = lldp_port_name(port),
                           .id = lldp_text(lldp_first(chassis, "id"))}};
  if (const auto frame = parse_unsigned(lldp_text(lldp_first(port, "mfs"))); frame >= kSmallestFrame)
    neighbour.end.max_frame_bytes = frame;
  for (const nlohmann::json& capability : lldp_list(chassis, "capability")) {
    const std::string type = lldp_text(capability, "type");
    neighbour.is_switch |=
        (type == "Bridge" || type == "Router") && capability.value("enabled", nlohmann::json()) == true;
  }
  return neighbour;
}

/// A NIC's firmware may announce itself to its own host, and a switch may speak both LLDP and CDP.
std::optional<FarEnd> sole_switch(std::vector<LldpNeighbour> heard) {
  if (std::ranges::any_of(heard, &LldpNeighbour::is_switch)) std::erase_if(heard, [](auto& n) { return !n.is_switch; });
  return heard.size() == 1 ? std::optional(heard.front().end) : std::nullopt;
}

}  // namespace

Result<LldpNeighbours> parse_lldp_neighbours(std::string_view json) {
  const auto document = nlohmann::json::parse(json, nullptr, false);
  if (!document.contains("lldp")) return Error{"lldpcli's output is not understood; it needs lldpd 0.9.7 or later"};
  std::map<std::string, std::map<bool, std::vector<LldpNeighbour>>> heard;
  for (const nlohmann::json& entry : lldp_list(lldp_first(document, "lldp"), "interface"))
    heard[lldp_text(entry, "name")][lldp_text(entry, "via") == "LLDP"].push_back(lldp_neighbour(entry));
  LldpNeighbours neighbours;
  for (auto& [interface, by_protocol] : heard) neighbours[interface] = sole_switch(by_protocol.rbegin()->second);
  return neighbours;
}

Result<LldpNeighbours> read_lldp_neighbours() {
  constexpr const char* kUsualPlace = "/usr/sbin/lldpcli";  // Not in an ordinary user's PATH.
  const std::string tool = find_on_path("lldpcli").value_or(kUsualPlace);
  if (!path_exists(tool)) return Error{"lldpd is not installed"};
  const ProgramOutput output = TRY(run_program({tool, "-f", "json0", "show", "neighbors", "details"}, 5s));
  if (output.status == 0) return parse_lldp_neighbours(output.out);
  return Error{contains(output.err, "Permission denied") ? "lldpd's socket needs root or its own group"
                                                         : "lldpd is not running"};
}

}  // namespace rdmatop::collector
