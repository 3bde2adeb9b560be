#include "collector/sysfs/values.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace rdmatop::collector {
namespace {

std::string letters_of(std::string_view text) {
  std::string letters = to_lower(text);
  std::erase_if(letters, [](char c) { return c < 'a' || c > 'z'; });
  return letters;
}

template <NamedEnum State>
State parse_numbered_state(std::string_view text) {
  if (const auto number = parse_unsigned(trim(text.substr(0, text.find(':'))))) {
    return *number < kEnumNames<State>.size() ? static_cast<State>(*number) : State::Unknown;
  }
  for (const State state : all_of_enum<State>()) {
    if (letters_of(name_of(state)) == letters_of(text)) return state;
  }
  return State::Unknown;
}

std::optional<double> leading_number(std::string_view text) {
  constexpr double kLargest = 1e6;
  const auto number = parse_double(text.substr(0, text.find_first_not_of("0123456789.")));
  return number && *number > 0 && *number < kLargest ? number : std::nullopt;
}

std::uint32_t little_endian_dword(std::string_view bytes, std::size_t offset) {
  std::uint32_t value = 0;
  for (std::size_t i = 4; i-- > 0;) value = value << 8 | static_cast<unsigned char>(bytes[offset + i]);
  return value;
}

}  // namespace

PortState parse_port_state(std::string_view text) { return parse_numbered_state<PortState>(text); }

PhysicalState parse_physical_state(std::string_view text) { return parse_numbered_state<PhysicalState>(text); }

LinkRate parse_rate(std::string_view text) {
  LinkRate rate;
  if (const auto gigabits = leading_number(text); gigabits && contains(text, "Gb/s")) {
    rate.bits_per_second = std::llround(*gigabits * 1e9);
  }
  const std::size_t open = text.find('(');
  if (open != std::string_view::npos && text.ends_with(')'))
    rate.width_and_speed = text.substr(open + 1, text.size() - open - 2);
  return rate;
}

std::optional<double> parse_pcie_speed(std::string_view text) { return leading_number(text); }

AerCounts parse_aer(std::string_view correctable, std::string_view nonfatal, std::string_view fatal) {
  const auto count = [](std::string_view text, std::string_view name) {
    const std::vector<std::string_view> all = words(text);
    const auto found = std::ranges::find(all, name);
    return all.end() - found < 2 ? 0 : parse_unsigned(found[1]).value_or(0);
  };
  // An advisory error is a request that was refused, as in every scan of the bus, and no damage on the link.
  const std::uint64_t total = count(correctable, "TOTAL_ERR_COR");
  return {total - std::min(total, count(correctable, "NonFatalErr")), count(nonfatal, "TOTAL_ERR_NONFATAL"),
          count(fatal, "TOTAL_ERR_FATAL")};
}

std::optional<std::uint64_t> parse_guid(std::string_view text) {
  std::string digits(text);
  std::erase(digits, ':');
  return parse_hex(digits);
}

std::string_view uevent_value(std::string_view text, std::string_view key) {
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(key) && line.substr(key.size()).starts_with('=')) return trim(line.substr(key.size() + 1));
  }
  return {};
}

std::optional<int> parse_forced_traffic_class(std::string_view text) {
  const auto value = parse_unsigned(uevent_value(text, "Global tclass"));
  return value && *value <= 255 ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

std::optional<bool> acs_redirects(std::string_view config_space) {
  constexpr std::size_t kExtendedStart = 0x100;
  constexpr std::uint32_t kAcsCapability = 0x000d;
  constexpr std::uint32_t kRequestOrCompletionRedirect = 0x0c;
  constexpr int kMaxCapabilities = 512;  // A broken list can loop.
  if (config_space.size() < kExtendedStart) return std::nullopt;
  std::size_t offset = kExtendedStart;
  for (int seen = 0; seen < kMaxCapabilities && offset >= kExtendedStart && offset + 8 <= config_space.size(); ++seen) {
    const std::uint32_t header = little_endian_dword(config_space, offset);
    if ((header & 0xffff) == kAcsCapability) {
      return (little_endian_dword(config_space, offset + 4) >> 16 & kRequestOrCompletionRedirect) != 0;
    }
    offset = header >> 20 & 0xffc;
  }
  return false;
}

}  // namespace rdmatop::collector
