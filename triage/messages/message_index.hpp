#pragma once

#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "triage/messages/keyword_finder.hpp"
#include "triage/messages/message_table.hpp"
#include "triage/messages/pattern.hpp"

namespace rdmatop::triage {

/// The table of patterns by keyword. A pattern is compiled when its keyword is first met. Safe to share among threads.
class MessageIndex {
 public:
  static const MessageIndex& instance();

  const KeywordFinder& finder() const { return finder_; }
  std::string_view keyword(std::size_t index) const { return keywords_[index].text; }
  /// The first pattern that has the keyword.
  const MessagePattern& first_pattern(std::size_t keyword) const {
    return message_table()[keywords_[keyword].rows.front()];
  }

  /// Of the text after a keyword. Layout::row is the pattern's row.
  Fields match_after(std::size_t keyword, std::string_view text, LayoutCache& cache) const;
  Fields match_before(std::size_t row, std::string_view text, LayoutCache& cache) const;

 private:
  struct Keyword {
    std::string_view text;
    std::vector<std::size_t> rows;
  };
  struct Compiled {
    std::once_flag once;
    std::optional<Pattern> after, before;
  };

  MessageIndex();
  static std::vector<Keyword> collect_keywords();
  std::vector<std::string_view> keyword_texts() const;
  const Compiled& compiled(std::size_t row) const;

  std::vector<Keyword> keywords_;
  KeywordFinder finder_;
  mutable std::deque<Compiled> compiled_;
};

}  // namespace rdmatop::triage
