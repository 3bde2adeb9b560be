#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "collector/recording/differences.hpp"
#include "collector/recording/format.hpp"
#include "collector/recording/reader.hpp"

namespace rdmatop::collector {

/// The samples of one file, each still compressed.
struct StoredFile {
  struct Sample {
    WallTime time;
    std::size_t part = 0;  ///< Counts the headers before it, from 0.
    std::string frame;     ///< In format 1.
    /// In format 2: the records from a FirstLine up to the next, and its own place among them.
    std::shared_ptr<const std::vector<Record>> records;
    std::size_t record = 0;
  };
  std::string name;
  std::vector<Sample> samples;
  std::map<std::pair<std::size_t, std::uint64_t>, std::string> qp_lists;  ///< By part and number.
};

/// Files held in memory at about their size on disk, as one Recording.
class StoredRecording final : public Recording {
 public:
  StoredRecording(std::deque<StoredFile> files, UnknownNamesHandler on_unknown_names);

  std::size_t size() const override { return places_.size(); }
  WallTime time_at(std::size_t index) const override;
  bool repeats(std::size_t index) const override;
  Result<SnapshotPtr> at(std::size_t index) const override;

 private:
  struct Place {
    const StoredFile* file;
    const StoredFile::Sample* sample;
  };
  struct DecodedTable {
    const std::string* frame = nullptr;
    std::shared_ptr<const QpTable> table;
  };

  Result<DecodedSample> decode(const StoredFile::Sample& sample, std::set<std::string>& unknown_names) const;
  Result<std::shared_ptr<const QpTable>> with_qps(const Device& device, const QpTableField& field,
                                                  const std::string& frame, std::set<std::string>& unknown_names) const;

  std::deque<StoredFile> files_;
  UnknownNamesHandler on_unknown_names_;
  std::vector<Place> places_;
  mutable std::mutex mutex_;
  /// Samples are mostly asked for in order, so the decoder stays where it is.
  mutable DifferenceDecoder decoder_;
  mutable const std::vector<Record>* decoded_records_ = nullptr;
  mutable std::size_t next_record_ = 0;
  /// Neighbouring samples mostly share their tables, which can be large.
  mutable std::map<std::pair<std::string, std::string_view>, DecodedTable> last_tables_;
};

}  // namespace rdmatop::collector
