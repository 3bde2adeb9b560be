#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "triage/messages/pattern.hpp"

/// Who printed a message, and when: from the library's own prefix, and from what launchers put before that.
namespace rdmatop::triage {

/// LayoutCache tables below this number are those of this file.
inline constexpr std::size_t kOriginTables = 3;

/// The last host that a library's prefix names in `text`, as a part of it; or nothing.
std::string_view find_own_host(std::string_view text, LayoutCache& cache);

struct LinePrefix {
  std::string_view label;
  std::optional<std::uint32_t> rank;
  std::optional<LogTime> time;
};

/// `head` is the start of a line.
LinePrefix read_line_prefix(std::string_view head, LayoutCache& cache);
/// For a line that is a JSON object, whose keys may come after the message.
LinePrefix read_json_fields(std::string_view line, LayoutCache& cache);

}  // namespace rdmatop::triage
