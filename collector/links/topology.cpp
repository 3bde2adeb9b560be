#include "collector/links/topology.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "os/text_decoding.hpp"

namespace rdmatop::collector {
namespace {

/// A fabric of 48,000 LIDs, with three levels of switches.
constexpr std::size_t kMaxTopologyBytes = std::size_t{64} << 20;

struct TopologyPort {
  std::uint64_t lid = 0, number = 0, guid = 0;
};

/// "CA 17 1 0x0002c90300a1b2c3" at `at`.
std::optional<TopologyPort> topology_port(const std::vector<std::string_view>& fields, std::size_t at) {
  if (at + 4 > fields.size() || !fields[at + 3].starts_with("0x")) return std::nullopt;
  const auto lid = parse_unsigned(fields[at + 1]), number = parse_unsigned(fields[at + 2]);
  const auto guid = parse_unsigned(fields[at + 3]);
  return lid && number && guid ? std::optional(TopologyPort{*lid, *number, *guid}) : std::nullopt;
}

/// "CA 17 1 GUID 4x NDR - SW 2 7 GUID ( 'node417 mlx5_3' - 'leaf12' )". False if the line lists no port.
bool add_topology_line(std::string_view line, Topology& topology) {
  constexpr std::string_view kOpen = "( '", kBetween = "' - '", kClose = "' )";
  const std::size_t open = line.find(kOpen), between = line.find(kBetween, open), close = line.rfind(kClose);
  std::vector<std::string_view> fields = words(line.substr(0, open));
  // A wrapper such as pdsh puts the host's name first.
  const auto is_type = [](std::string_view word) { return word == "CA" || word == "SW" || word == "RT"; };
  fields.erase(fields.begin(), std::ranges::find_if(fields, is_type));
  const auto near = topology_port(fields, 0);
  const auto far = topology_port(fields, std::ranges::find(fields, "-") - fields.begin() + 1);
  if (!near) return false;
  if (fields.front() != "CA" || !far || between == std::string_view::npos) return true;
  if (close == std::string_view::npos || close < between + kBetween.size()) return true;
  const std::size_t name = between + kBetween.size();
  topology[near->guid] = {.source = FarEndSource::File,
                          .name = std::string(line.substr(name, close - name)),
                          .port = std::to_string(far->number),
                          .id = fmt::format("{:#018x}", far->guid),
                          .lid = far->lid};
  return true;
}

}  // namespace

Result<Topology> parse_topology(std::string_view text) {
  const std::string plain = without_colour_codes(without_bom(text));
  Topology topology;
  bool any_port = false;
  for (const std::string_view line : split(plain, contains(plain, "\n") ? '\n' : '\r'))
    any_port |= add_topology_line(line, topology);
  if (!any_port) return Error{"it lists no InfiniBand port", "save the output of 'ibnetdiscover -p', with the -p"};
  return topology;
}

Result<Topology> read_topology(const std::string& path) {
  const Result<std::string> text = read_text(path, kMaxTopologyBytes);
  Result<Topology> topology = text ? parse_topology(*text) : text.error();
  return topology ? topology : topology.error().within(path);
}

}  // namespace rdmatop::collector
