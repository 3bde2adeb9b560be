#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "collector/recording/records.hpp"
#include "collector/recording/sample_numbers.hpp"

/// Samples to the records of a history file, and back.
namespace rdmatop::collector {

class DifferenceEncoder {
 public:
  Record encode(const Snapshot& snapshot, const std::vector<QpListReference>& qp_lists);

 private:
  SampleNumbers numbers_;
  std::string line_, differences_;  ///< The last of each, which the next is compressed against.
  std::size_t samples_ = 0;
};

/// Follows the records from one FirstLine up to the next.
class DifferenceDecoder {
 public:
  /// Cheap. After an error it can go on only with a FirstLine.
  Status advance(const Record& record);
  /// That of the last record.
  Result<DecodedSample> sample(std::set<std::string>& unknown_names);

 private:
  Status apply_differences();

  std::string line_, differences_;
  std::vector<std::uint64_t> values_;
  bool at_line_ = true;
  /// The line decoded, where this version would write just that line, so that the numbers can be set in place.
  std::optional<DecodedSample> reused_;
  bool reuse_was_tried_ = false;
};

}  // namespace rdmatop::collector
