#pragma once

#include <cstddef>
#include <deque>
#include <string_view>
#include <vector>

#include "triage/messages/keyword_finder.hpp"
#include "triage/messages/message_table.hpp"
#include "triage/messages/pattern.hpp"

namespace rdmatop::triage {

/// message_table() by keyword. Safe to share among threads.
class MessageIndex {
 public:
  static const MessageIndex& instance();

  const KeywordFinder& finder() const { return finder_; }
  /// The first pattern that has the keyword.
  const MessagePattern& first_pattern(std::size_t keyword) const { return message_table()[rows_[keyword].front()]; }

  /// Matches the text after a keyword. Layout::row is the row in message_table().
  Fields match_after(std::size_t keyword, std::string_view text) const;
  Fields match_before(std::size_t row, std::string_view text) const;

 private:
  MessageIndex();

  KeywordFinder finder_;
  std::vector<std::vector<std::size_t>> rows_;  ///< By keyword.
  std::deque<PatternSet> after_;                ///< By keyword.
  std::deque<PatternSet> before_;               ///< By row.
};

}  // namespace rdmatop::triage
