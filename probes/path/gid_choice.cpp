#include "probes/path/gid_choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"

namespace rdmatop::probes {
namespace {

constexpr unsigned kGidBits = 128;
constexpr unsigned kIpv4Bits = 32;
constexpr std::size_t kMaxGidsListed = 8;

Fault no_usable_gid(const std::string& problem, const std::vector<GidEntry>& table) {
  std::vector<std::string> listed;
  for (const GidEntry& entry : table) {
    if (listed.size() == kMaxGidsListed) break;
    listed.push_back(fmt::format("{} ({}, {})", entry.index, entry.gid.address(), name_of(entry.type)));
  }
  const std::string others = table.empty() ? "the port has no GID at all: its interface has no address, or is in "
                                             "another network namespace"
                                           : "the port has " + join(listed, ", ");
  return {ProbeFailure::GidUnusable, "choosing a GID", fmt::format("{}; {}", problem, others)};
}

}  // namespace

std::optional<AddressRange> AddressRange::parse(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '/');
  if (parts.size() != 2) return std::nullopt;
  const std::optional<Gid> base = Gid::parse(parts[0]);
  const std::optional<std::uint64_t> bits = parse_unsigned(parts[1]);
  const unsigned width = contains(parts[0], ":") ? kGidBits : kIpv4Bits;
  if (!base || !bits || *bits > width) return std::nullopt;
  return AddressRange{*base, static_cast<unsigned>(*bits) + kGidBits - width};
}

bool AddressRange::holds(const Gid& gid) const {
  for (unsigned bit = 0; bit < bits; ++bit) {
    if (((gid.bytes[bit / 8] ^ base.bytes[bit / 8]) & 0x80U >> bit % 8) != 0) return false;
  }
  return true;
}

Checked<GidChoice> choose_gid(const std::vector<GidEntry>& table, const GidRule& rule) {
  const auto first = [&](auto fits) {
    const auto found = std::find_if(table.begin(), table.end(), fits);
    return found == table.end() ? nullptr : &*found;
  };
  if (rule.index) {
    const GidEntry* named = first([&](const GidEntry& entry) { return entry.index == *rule.index; });
    if (named != nullptr) return GidChoice{*named, "set by NCCL_IB_GID_INDEX"};
    return no_usable_gid(fmt::format("NCCL_IB_GID_INDEX names GID {}, which is empty", *rule.index), table);
  }

  const std::optional<AddressRange> range = AddressRange::parse(rule.range);
  const auto routable = [&](const GidEntry& entry) {
    return entry.gid.is_ipv4() != rule.ipv6 && !entry.gid.is_link_local() && (!range || range->holds(entry.gid));
  };
  const GidType version = rule.roce_version == 1 ? GidType::IbOrRoceV1 : GidType::RoceV2;
  const std::string address =
      fmt::format("an {} address{}", rule.ipv6 ? "IPv6" : "IPv4", range ? " in " + rule.range : "");
  if (const GidEntry* best = first([&](const GidEntry& entry) { return routable(entry) && entry.type == version; })) {
    return GidChoice{*best, fmt::format("NCCL picks the first RoCE v{} GID with {}", rule.roce_version, address)};
  }
  if (const GidEntry* other = first(routable)) {
    return GidChoice{*other, fmt::format("NCCL picks the first GID with {}, because none is known to be RoCE v{}",
                                         address, rule.roce_version)};
  }
  if (!table.empty() && table.front().index == 0) {
    return GidChoice{table.front(), fmt::format("NCCL falls back to GID 0, because none has {}", address)};
  }
  return no_usable_gid(fmt::format("no GID has {}, and GID 0, which NCCL falls back to, is empty", address), table);
}

}  // namespace rdmatop::probes
