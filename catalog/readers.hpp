#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/finding.hpp"
#include "core/reader.hpp"

namespace rdmatop {

struct ReaderSpec {
  Reader reader;
  std::string_view gives;  ///< What is unknown without it.
  std::string_view needs;  ///< What the host must allow.
  ReaderSet feeds;         ///< The readers that have nothing to read without it.
  /// While it is off, the first findings are not looked for, and the second only in what other readers give.
  std::vector<FindingId> required_by, used_by;
};

/// Each reader comes before those that it feeds.
std::span<const ReaderSpec> reader_specs();
/// `disabled`, and the readers that they feed.
ReaderSet with_dependent_readers(std::span<const Reader> disabled);

}  // namespace rdmatop
