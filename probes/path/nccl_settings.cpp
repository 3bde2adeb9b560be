#include "probes/path/nccl_settings.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "core/files.hpp"
#include "core/text.hpp"
#include "probes/path/gid_choice.hpp"

namespace rdmatop::probes {
namespace {

constexpr std::size_t kLargestEnvironment = std::size_t{16} << 20;

/// NCCL takes -1 for "not set".
template <class T>
Status take_number(std::string_view text, std::uint64_t least, std::uint64_t most, T& target) {
  if (text == "-1") return {};
  const std::optional<std::uint64_t> number = parse_unsigned(text);
  if (!number || *number < least || *number > most) return Error{fmt::format("must be from {} to {}", least, most)};
  target = *number;
  return {};
}

Status take_hca(std::string_view text, NcclSettings& settings) {
  settings.hca = HcaList(text);
  return {};
}

Status take_family(std::string_view text, NcclSettings& settings) {
  if (text != "AF_INET" && text != "AF_INET6") return Error{"must be AF_INET or AF_INET6"};
  settings.gid.ipv6 = text == "AF_INET6";
  return {};
}

Status take_range(std::string_view text, NcclSettings& settings) {
  if (!AddressRange::parse(text)) return Error{"must be ADDRESS/BITS"};
  settings.gid.range = text;
  return {};
}

struct NcclVariable {
  std::string_view name;
  Status (*take)(std::string_view text, NcclSettings& settings);
};

constexpr std::array<NcclVariable, 8> kNcclVariables{{
    {"NCCL_IB_HCA", take_hca},
    {"NCCL_IB_GID_INDEX", [](auto text, auto& s) { return take_number(text, 0, 255, s.gid.index); }},
    {"NCCL_IB_ADDR_FAMILY", take_family},
    {"NCCL_IB_ADDR_RANGE", take_range},
    {"NCCL_IB_ROCE_VERSION_NUM", [](auto text, auto& s) { return take_number(text, 1, 2, s.gid.roce_version); }},
    {"NCCL_IB_TC", [](auto text, auto& s) { return take_number(text, 0, 255, s.service.traffic_class); }},
    {"NCCL_IB_SL", [](auto text, auto& s) { return take_number(text, 0, 15, s.service.service_level); }},
    {"NCCL_IB_PKEY", [](auto text, auto& s) { return take_number(text, 0, 65535, s.service.pkey_index); }},
}};

void add_assignment(std::string_view line, const std::string& source, std::vector<ProbeSetting>& settings) {
  const std::size_t equals = line.find('=');
  if (equals == std::string_view::npos) return;
  const std::string_view value = trim(line.substr(equals + 1));
  if (!value.empty()) settings.push_back({std::string(trim(line.substr(0, equals))), std::string(value), source});
}

const ProbeSetting* find_setting(const std::vector<ProbeSetting>& settings, std::string_view name) {
  const auto found = std::find_if(settings.begin(), settings.end(), [&](const auto& s) { return s.name == name; });
  return found == settings.end() ? nullptr : &*found;
}

Status add_environment(std::optional<int> pid, std::vector<ProbeSetting>& settings) {
  if (!pid) {
    for (char** entry = environ; *entry != nullptr; ++entry) add_assignment(*entry, "the environment", settings);
    return {};
  }
  const Result<std::string> block = read_file(fmt::format("/proc/{}/environ", *pid), kLargestEnvironment);
  if (!block && block.error().errno_value == ENOENT) {
    return Error{fmt::format("there is no process {}", *pid), "'rdmatop snapshot' lists the processes that use RDMA"};
  }
  if (!block) return block.error().with_hint("only root and the owner of a process can read its environment");
  for (const std::string_view entry : split(*block, '\0')) add_assignment(entry, fmt::format("pid {}", *pid), settings);
  return {};
}

void add_nccl_conf(const std::string& root, std::vector<ProbeSetting>& settings) {
  std::vector<std::string> files;
  if (const ProbeSetting* named = find_setting(settings, "NCCL_CONF_FILE")) {
    files.push_back(named->value);
  } else if (const ProbeSetting* home = find_setting(settings, "HOME")) {
    files.push_back(home->value + "/.nccl.conf");
  }
  files.emplace_back("/etc/nccl.conf");
  for (const std::string& file : files) {
    const std::string content = read_file(root + file).value_or("");
    for (const std::string_view line : split(without_bom(content), '\n')) add_assignment(line, file, settings);
  }
}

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

Result<NcclSettings> parse_nccl_settings(const std::vector<ProbeSetting>& candidates) {
  NcclSettings settings;
  for (const NcclVariable& variable : kNcclVariables) {
    const ProbeSetting* given = find_setting(candidates, variable.name);
    if (given == nullptr) continue;
    if (const Status taken = variable.take(given->value, settings); !taken) {
      return Error{fmt::format("{}={} (from {}) {}", given->name, given->value, given->source, taken.error().message)};
    }
    settings.given.push_back(*given);
  }
  return settings;
}

Result<NcclSettings> read_nccl_settings(std::vector<ProbeSetting> overrides, std::optional<int> like_pid) {
  TRY(add_environment(like_pid, overrides));
  add_nccl_conf(like_pid ? fmt::format("/proc/{}/root/", *like_pid) : "", overrides);
  return parse_nccl_settings(overrides);
}

}  // namespace rdmatop::probes
