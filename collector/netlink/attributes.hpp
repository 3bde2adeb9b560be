#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "collector/netlink/libnl.hpp"

namespace rdmatop::collector {

/// One netlink attribute. A value of the wrong size reads as unknown.
struct Attribute {
  int type = 0;
  std::string_view bytes;

  template <class T>
  std::optional<T> as() const {
    if (bytes.size() < sizeof(T)) return std::nullopt;
    T value;
    bytes.copy(reinterpret_cast<char*>(&value), sizeof(T));
    return value;
  }
  std::optional<std::uint8_t> u8() const { return as<std::uint8_t>(); }
  std::optional<std::uint32_t> u32() const { return as<std::uint32_t>(); }
  std::optional<std::uint64_t> u64() const { return as<std::uint64_t>(); }
  std::string text() const { return std::string(bytes.substr(0, bytes.find('\0'))); }
};

/// `bytes` must be aligned to four, as netlink messages are.
template <class Visit>
void for_each_attribute(std::string_view bytes, Visit visit) {
  int left = static_cast<int>(bytes.size());
  for (const auto* at = reinterpret_cast<const nlattr*>(bytes.data()); LIBNL(nla_ok)(at, left) != 0;
       at = LIBNL(nla_next)(at, &left)) {
    // nla_type masks NLA_F_NESTED, which some of the kernel's nests carry and some do not.
    visit(Attribute{LIBNL(nla_type)(at),
                    {static_cast<const char*>(LIBNL(nla_data)(at)), static_cast<std::size_t>(LIBNL(nla_len)(at))}});
  }
}

/// Visits the content of each entry of a table: a nest of type `table` that holds nests.
template <class Visit>
void for_each_entry(std::string_view bytes, int table, Visit visit) {
  for_each_attribute(bytes, [&](const Attribute& outer) {
    if (outer.type != table) return;
    for_each_attribute(outer.bytes, [&](const Attribute& entry) {
      if (entry.type != 0) visit(entry.bytes);  // Type 0 is padding.
    });
  });
}

}  // namespace rdmatop::collector
