#include "triage/hosts_file.hpp"

#include <fmt/format.h>

#include <span>

#include "core/text.hpp"
#include "os/text_decoding.hpp"

namespace rdmatop::triage {
namespace {

constexpr std::size_t kMaxHostsFileBytes = std::size_t{16} << 20;

Status add_hosts_line(const std::vector<std::string_view>& fields, AddressBook& book) {
  constexpr std::string_view kDevicePrefix = "device=";
  if (!is_address(fields[0])) return Error{fmt::format("\"{}\" is not an address or a GID", fields[0].substr(0, 60))};
  if (fields.size() < 2 || !is_plain_name(fields[1])) return Error{"no host name follows the address"};
  std::string_view device;
  for (const std::string_view alias : std::span(fields).subspan(2)) {
    if (alias.starts_with(kDevicePrefix)) {
      device = alias.substr(kDevicePrefix.size());
      if (!is_plain_name(device)) return Error{"no device name follows \"device=\""};
    } else {
      for (const std::string_view name : {alias, short_host_name(alias)}) {
        book.add(name, fields[1], "", AddressBook::Origin::HostsFile);
      }
    }
  }
  book.add(fields[0], fields[1], device, AddressBook::Origin::HostsFile);
  return {};
}

}  // namespace

Status add_hosts_file(std::string_view text, AddressBook& book) {
  std::size_t number = 0;
  for (const std::string_view line : split(without_bom(text), contains(text, "\n") ? '\n' : '\r')) {
    ++number;
    const std::vector<std::string_view> fields = words(line.substr(0, line.find('#')));
    if (fields.empty()) continue;
    if (const Status added = add_hosts_line(fields, book); !added) {
      return added.error()
          .within(fmt::format("line {}", number))
          .with_hint("each line is ADDRESS HOST, as in /etc/hosts");
    }
  }
  return {};
}

Status read_hosts_file(const std::string& path, AddressBook& book) {
  const Result<std::string> text = read_text(path, kMaxHostsFileBytes);
  if (!text && text.error().errno_value == ENOENT)
    return text.error().within(path).with_hint("here --hosts takes a file in the form of /etc/hosts");
  const Status added = text ? add_hosts_file(*text, book) : text.error();
  return added ? added : added.error().within(path);
}

}  // namespace rdmatop::triage
