#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "core/snapshot.hpp"

/// The lines of a recording: a header, then samples. A device's QPs are on a line of their own before the first
/// sample that has them, and later samples refer to that list by its number.
namespace rdmatop::collector {

inline constexpr int kRecordingVersion = 1;
inline constexpr std::size_t kLongestRecordingLine = std::size_t{128} << 20;
/// Of a file, or of what is read from a folder. A recording is held in memory, compressed.
inline constexpr std::uint64_t kLargestRecording = std::uint64_t{2} << 30;

std::string header_line();
/// Fails if this is not a recording, or is one of a later format version.
Status check_header(std::string_view line);

/// A member of Device whose QPs are on a line of their own.
struct QpTableField {
  const char* key;
  std::shared_ptr<const QpTable> Device::* member;
};
inline constexpr std::array kQpTableFields{QpTableField{"qp_table", &Device::qp_table},
                                           QpTableField{"traced_qps", &Device::traced_qps}};

struct QpListReference {
  std::size_t device = 0;  ///< Its index in the Snapshot.
  QpTableField field;
  std::uint64_t number = 0;  ///< No list has the number 0.
};

std::string sample_line(const Snapshot& snapshot, const std::vector<QpListReference>& qp_lists);
std::string qp_list_line(std::uint64_t number, const std::vector<Qp>& qps);

/// These two look at a line without parsing it.
std::optional<WallTime> time_of_sample(std::string_view line);
std::optional<std::uint64_t> number_of_qp_list(std::string_view line);

struct DecodedSample {
  Snapshot snapshot;  ///< Its QP tables hold no QPs yet.
  std::vector<QpListReference> qp_lists;
};
/// Makes a decoded Snapshot keep to what the live collector guarantees, and later code relies on.
void restore_invariants(Snapshot& snapshot);
/// These two add to `unknown_names` the names and GIDs that they could not read.
Result<DecodedSample> parse_sample(std::string_view line, std::set<std::string>& unknown_names);
Result<std::vector<Qp>> parse_qp_list(std::string_view line, std::set<std::string>& unknown_names);

}  // namespace rdmatop::collector
