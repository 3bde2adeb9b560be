#include "core/address_book.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <span>

#include "core/gid.hpp"
#include "core/text.hpp"

namespace rdmatop {
namespace {

std::optional<Gid> parse_address(std::string_view text) { return Gid::parse(text.substr(0, text.find('%'))); }

}  // namespace

bool is_plain_name(std::string_view name) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || (c != 0 && std::strchr("_.:%-", c) != nullptr);
  };
  return !name.empty() && name.size() <= 253 && name[0] != '-' && std::all_of(name.begin(), name.end(), is_plain);
}

bool is_address(std::string_view text) { return parse_address(text).has_value(); }

std::string canonical_address(std::string_view text) {
  const auto address = parse_address(text);
  return address ? address->address() : std::string(text);
}

std::string_view short_host_name(std::string_view host) {
  const std::size_t dot = host.find('.');
  if (dot == std::string_view::npos || host.find_first_not_of("0123456789.") == std::string_view::npos) return host;
  return host.substr(0, dot);
}

std::string host_and_device(std::string_view host, std::string_view device) {
  return fmt::format("{}{}{}", host, host.empty() || device.empty() ? "" : " ", device);
}

std::string lid_address(std::uint64_t lid) { return fmt::format("LID {}", lid); }

void AddressBook::add(std::string_view address, std::string_view host, std::string_view device, Origin origin) {
  if (address.empty() || !is_plain_name(host) || (!device.empty() && !is_plain_name(device))) return;
  const Entry given{{std::string(host), std::string(device)}, origin};
  Entry& entry = entries_.try_emplace(canonical_address(address), given).first->second;
  if (entry.owner.host == host || entry.owner.host == short_host_name(host) ||
      short_host_name(entry.owner.host) == host) {
    if (entry.owner.device.empty()) entry.owner.device = device;
    entry.origin = std::max(entry.origin, origin);
  } else if (origin > entry.origin) {
    entry = given;
  } else if (origin == entry.origin) {
    entry.ambiguous = true;
  }
}

const AddressOwner* AddressBook::find(std::string_view address) const {
  if (address.empty()) return nullptr;
  auto found = entries_.find(address);
  if (found == entries_.end()) found = entries_.find(canonical_address(address));
  return found == entries_.end() || found->second.ambiguous ? nullptr : &found->second.owner;
}

}  // namespace rdmatop
