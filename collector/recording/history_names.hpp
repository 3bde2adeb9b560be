#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/text.hpp"

/// The files of a history folder are numbered, not dated, because a clock can be set back.
namespace rdmatop::collector {

inline constexpr std::string_view kHistoryPrefix = "rdmatop-history-";
inline constexpr std::string_view kHistorySuffix = ".jsonl.zst";

inline std::string history_file_name(std::uint64_t sequence) {
  return fmt::format("{}{:08}{}", kHistoryPrefix, sequence, kHistorySuffix);
}

inline std::optional<std::uint64_t> history_sequence_of(std::string_view name) {
  if (!name.starts_with(kHistoryPrefix) || !name.ends_with(kHistorySuffix)) return std::nullopt;
  const auto sequence =
      parse_unsigned(name.substr(kHistoryPrefix.size(), name.size() - kHistoryPrefix.size() - kHistorySuffix.size()));
  return sequence && history_file_name(*sequence) == name ? sequence : std::nullopt;
}

}  // namespace rdmatop::collector
