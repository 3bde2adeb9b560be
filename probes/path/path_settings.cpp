#include "probes/path/path_settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "os/nccl_config.hpp"
#include "probes/path/gid_choice.hpp"

namespace rdmatop::probes {
namespace {

/// NCCL takes -1 for "not set".
template <class T>
Status take_number(std::string_view text, std::uint64_t minimum, std::uint64_t maximum, T& target) {
  if (text == "-1") return {};
  const std::optional<std::uint64_t> number = parse_unsigned(text);
  if (!number || *number < minimum || *number > maximum)
    return Error{fmt::format("must be from {} to {}", minimum, maximum)};
  target = *number;
  return {};
}

Status take_hca(std::string_view text, PathSettings& settings) {
  settings.hca = HcaList(text);
  return {};
}

Status take_family(std::string_view text, PathSettings& settings) {
  if (text != "AF_INET" && text != "AF_INET6") return Error{"must be AF_INET or AF_INET6"};
  settings.gid.ipv6 = text == "AF_INET6";
  return {};
}

Status take_range(std::string_view text, PathSettings& settings) {
  if (!AddressRange::parse(text)) return Error{"must be ADDRESS/BITS"};
  settings.gid.range = text;
  return {};
}

struct NcclVariable {
  std::string_view name;
  Status (*take)(std::string_view text, PathSettings& settings);
};

constexpr std::array<NcclVariable, 10> kNcclVariables{{
    {"NCCL_IB_HCA", take_hca},
    {"NCCL_IB_GID_INDEX", [](auto text, auto& s) { return take_number(text, 0, 255, s.gid.index); }},
    {"NCCL_IB_ADDR_FAMILY", take_family},
    {"NCCL_IB_ADDR_RANGE", take_range},
    {"NCCL_IB_ROCE_VERSION_NUM", [](auto text, auto& s) { return take_number(text, 1, 2, s.gid.roce_version); }},
    {"NCCL_IB_TC", [](auto text, auto& s) { return take_number(text, 0, 255, s.service.traffic_class); }},
    {"NCCL_IB_SL", [](auto text, auto& s) { return take_number(text, 0, 15, s.service.service_level); }},
    {"NCCL_IB_PKEY", [](auto text, auto& s) { return take_number(text, 0, 65535, s.service.pkey_index); }},
    {"NCCL_IB_ROUTABLE_FLID_GID_INDEX", [](auto text, auto& s) { return take_number(text, 0, 255, s.gid.flid_index); }},
    {"NCCL_IB_ECE_ENABLE", [](auto text, auto& s) { return take_number(text, 0, INT32_MAX, s.ece); }},
}};

}  // namespace

HcaList::HcaList(std::string_view text) {
  inverted_ = text.starts_with('^');
  text.remove_prefix(inverted_ ? 1 : 0);
  exact_ = text.starts_with('=');
  text.remove_prefix(exact_ ? 1 : 0);
  for (const std::string_view item : split(text, ',')) {
    const std::vector<std::string_view> parts = split(trim(item), ':');
    if (parts.empty() || parts[0].empty()) continue;
    entries_.push_back({std::string(parts[0]), parts.size() > 1 ? parse_unsigned(parts[1]) : std::nullopt});
  }
}

bool HcaList::is_named(const Entry& entry, std::string_view device) const {
  return exact_ ? device == entry.name : device.starts_with(entry.name);
}

bool HcaList::admits(std::string_view device, int port) const {
  const auto matches = [&](const Entry& entry) {
    return is_named(entry, device) && (!entry.port || *entry.port == static_cast<std::uint64_t>(port));
  };
  return entries_.empty() || std::any_of(entries_.begin(), entries_.end(), matches) != inverted_;
}

bool HcaList::may_admit(std::string_view device) const {
  const auto decides = [&](const Entry& entry) { return is_named(entry, device) && !(inverted_ && entry.port); };
  return entries_.empty() || std::any_of(entries_.begin(), entries_.end(), decides) != inverted_;
}

bool HcaList::names(std::string_view device, std::optional<int> port) const {
  return !inverted_ && std::ranges::any_of(entries_, [&](const Entry& entry) {
    return entry.name == device && (!port || entry.port == static_cast<std::uint64_t>(*port));
  });
}

Result<PathSettings> parse_path_settings(const std::vector<NcclSetting>& candidates) {
  PathSettings settings;
  for (const NcclVariable& variable : kNcclVariables) {
    const NcclSetting* given = find_nccl_setting(candidates, variable.name);
    if (given == nullptr) continue;
    if (const Status taken = variable.take(given->value, settings); !taken) {
      return Error{fmt::format("{}={} (from {}) {}", given->name, given->value, given->source, taken.error().message)};
    }
    settings.given.push_back(*given);
  }
  return settings;
}

Result<PathSettings> read_path_settings(std::vector<NcclSetting> overrides, std::optional<int> like_pid) {
  const std::vector<NcclSetting> environment = TRY(read_nccl_environment(like_pid));
  overrides.insert(overrides.end(), environment.begin(), environment.end());
  add_nccl_conf_files(like_pid, overrides);
  return parse_path_settings(overrides);
}

}  // namespace rdmatop::probes
