#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/named_enum.hpp"
#include "triage/messages/log_time.hpp"

namespace re2 {
class RE2;
}

namespace rdmatop::triage {

enum class Field : std::uint8_t {
  Host,
  Label,
  Rank,
  Level,
  Device,
  OtherDevice,
  Port,
  Peer,
  PeerDevice,
  LocalGid,
  RemoteGid,
  Status,
  StatusText,
  Syndrome,
  Vendor,
  VendorHex,
  Errno,
  ErrorText,
  EventText,
  Event,
  Name,
  Value,
  Year,
  Month,
  Day,
  Clock,
  Zone,
  Epoch,
  Uptime,
};
constexpr auto enum_names(Field) {
  return names("host", "label", "rank", "level", "device", "other_device", "port", "peer", "peer_device", "local_gid",
               "remote_gid", "status", "status_text", "syndrome", "vendor", "vendor_hex", "errno", "error",
               "event_text", "event", "name", "value", "year", "month", "day", "clock", "zone", "epoch", "uptime");
}

/// Where the fields lie in a text of less than 64 KiB.
struct Layout {
  struct Span {
    std::uint16_t start = 0;
    std::uint16_t size = 0;
  };
  std::array<Span, kEnumNames<Field>.size()> spans{};
  std::uint16_t end = 0;  ///< Of the match.
  std::int16_t row = -1;  ///< Which row of its table matched; -1 for none.

  const Span& operator[](Field field) const { return spans[static_cast<std::size_t>(field)]; }
};

/// A text with its layout. A field that is absent is empty.
struct Fields {
  std::string_view text;
  Layout layout;

  std::string_view operator[](Field field) const { return {text.data() + layout[field].start, layout[field].size}; }
  std::optional<LogTime> time() const;
};

/// An RE2 expression, anchored at its start, in which `{device}` captures that field by its usual expression and
/// `{device:REGEX}` by another. Parentheses only group. It must treat all digits alike: see LayoutCache.
class Pattern {
 public:
  explicit Pattern(std::string_view expression);
  Pattern(Pattern&&) noexcept;
  ~Pattern();

  /// Empty for a sound expression.
  std::string error() const;
  /// On a match, sets the end and the fields that it captured.
  bool match(std::string_view text, Layout& layout) const;

 private:
  std::vector<Field> captures_;
  std::unique_ptr<re2::RE2> regex_;
};

/// Capturing with a regex takes microseconds, and a failed job prints millions of lines that differ only in their
/// digits. So patterns are run on the text with every digit made 0, those of 0x numbers too, and the layout is
/// remembered. One for each thread.
class LayoutCache {
 public:
  explicit LayoutCache(std::size_t entries = 4096) : entries_(entries) {}

  /// `compute` takes the text without its digits, and must depend on that and `table` alone.
  template <class Compute>
  Fields fields(std::size_t table, std::string_view text, Compute compute) {
    Entry& entry = entry_for(table, text);
    if (entry.table != table || entry.text != masked_) entry = {table, masked_, compute(std::string_view(masked_))};
    return {text, entry.layout};
  }

 private:
  struct Entry {
    std::size_t table = SIZE_MAX;
    std::string text;
    Layout layout;
  };

  Entry& entry_for(std::size_t table, std::string_view text);

  std::string masked_;
  std::vector<Entry> entries_;
};

}  // namespace rdmatop::triage
