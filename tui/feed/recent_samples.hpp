#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "core/snapshot.hpp"

namespace rdmatop::tui {

/// The last minutes of Snapshots, for saving, within a memory limit.
class RecentSamples {
 public:
  static constexpr Duration kSpan = 10min;

  explicit RecentSamples(std::uint64_t max_bytes) : max_bytes_(max_bytes) {}

  void add(SnapshotPtr snapshot);
  /// The oldest first. The newest is always there, with its own QP tables.
  std::vector<SnapshotPtr> all() const;
  std::uint64_t bytes() const { return bytes_; }

 private:
  struct Entry {
    SnapshotPtr snapshot;
    std::uint64_t bytes = 0;  ///< A QP table is counted for the last Snapshot that shares it.
  };

  SnapshotPtr with_fewer_tables(SnapshotPtr snapshot) const;

  std::uint64_t max_bytes_;
  std::uint64_t bytes_ = 0;
  std::deque<Entry> entries_;
  SnapshotPtr newest_;
};

}  // namespace rdmatop::tui
