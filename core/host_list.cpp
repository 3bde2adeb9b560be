#include "core/host_list.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"

namespace rdmatop {
namespace {

constexpr std::size_t kNotFound = std::string_view::npos;
/// As in Slurm.
constexpr std::size_t kMaxRangesInName = 5;

/// Adds `start` followed by each expansion of `rest`. False if a range of it is not well formed.
bool expand_name(const std::string& start, std::string_view rest, std::size_t most, std::vector<std::string>& hosts) {
  const std::size_t open = rest.find('['), close = rest.find(']', open), before = hosts.size();
  if (open == kNotFound) hosts.push_back(start + std::string(rest));
  if (close == kNotFound) return open == kNotFound;
  for (const std::string_view range : split(rest.substr(open + 1, close - open - 1), ',')) {
    const std::string_view from = range.substr(0, range.find('-'));
    const auto first = parse_unsigned(from), last = parse_unsigned(range.substr(range.find('-') + 1));
    if (!first || !last) continue;
    for (std::uint64_t number = *first; number <= *last && hosts.size() < most; ++number) {
      const std::string longer = fmt::format("{}{}{:0{}}", start, rest.substr(0, open), number, from.size());
      if (!expand_name(longer, rest.substr(close + 1), most, hosts)) return false;
    }
  }
  return hosts.size() > before;
}

struct NumberedName {
  std::string_view stem, digits;

  explicit NumberedName(std::string_view name)
      : stem(name.substr(0, name.find_last_not_of("0123456789") + 1)), digits(name.substr(stem.size())) {}
  bool has_number() const { return parse_unsigned(digits).value_or(UINT64_MAX) < UINT32_MAX; }
};

}  // namespace

std::vector<std::string> expand_host_list(std::string_view list, std::size_t most) {
  std::vector<std::string> hosts;
  while (!list.empty() && hosts.size() < most) {
    std::size_t end = list.find_first_of(",[");
    while (end != kNotFound && list[end] == '[') end = list.find_first_of(",[", list.find(']', end));
    const std::string_view name = list.substr(0, end);
    list.remove_prefix(std::min(name.size() + 1, list.size()));
    const auto ranges = static_cast<std::size_t>(std::ranges::count(name, '['));
    if (!name.empty() && ranges <= kMaxRangesInName) expand_name("", name, most, hosts);
  }
  return hosts;
}

std::string compress_host_list(std::vector<std::string> hosts) {
  std::ranges::sort(hosts);
  hosts.erase(std::unique(hosts.begin(), hosts.end()), hosts.end());
  std::ranges::stable_sort(hosts, natural_less);
  std::vector<std::string> names;
  for (std::size_t next = 0; next < hosts.size();) {
    const std::size_t begin = next;
    const NumberedName first(hosts[begin]);
    const auto has_stem = [&](std::size_t at) {
      return at < hosts.size() && NumberedName(hosts[at]).has_number() && NumberedName(hosts[at]).stem == first.stem;
    };
    std::vector<std::string> ranges;
    while (has_stem(next)) {
      const std::string_view from = NumberedName(hosts[next]).digits;
      std::string to(from);
      for (++next; has_stem(next); ++next) {
        const std::string following = fmt::format("{:0{}}", *parse_unsigned(to) + 1, from.size());
        if (NumberedName(hosts[next]).digits != following) break;
        to = following;
      }
      ranges.push_back(to == from ? to : fmt::format("{}-{}", from, to));
    }
    next = std::max(next, begin + 1);
    names.push_back(next - begin == 1 ? hosts[begin] : fmt::format("{}[{}]", first.stem, join(ranges, ",")));
  }
  return join(names, ",");
}

}  // namespace rdmatop
