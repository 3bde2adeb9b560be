#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/result.hpp"
#include "core/snapshot.hpp"

namespace rdmatop::collector {

/// The flight recorder: a folder of recordings whose oldest is deleted to keep the whole under a size.
/// It deletes only files that it named itself.
class History {
 public:
  /// Makes the folder if need be. Fails if another process is writing to it.
  static Result<History> open(const std::string& folder, std::uint64_t max_bytes);
  History(History&&) noexcept;
  History& operator=(History&&) noexcept;
  ~History();

  /// A failure, such as a full disk, costs this sample alone.
  Status append(const Snapshot& snapshot);
  std::uint64_t bytes() const;

 private:
  struct State;
  explicit History(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace rdmatop::collector
