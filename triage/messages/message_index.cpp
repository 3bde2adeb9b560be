#include "triage/messages/message_index.hpp"

#include <fmt/format.h>

#include <map>

#include "core/text.hpp"

namespace rdmatop::triage {

const MessageIndex& MessageIndex::instance() {
  static const MessageIndex index;
  return index;
}

MessageIndex::MessageIndex() {
  std::map<std::string_view, std::vector<std::size_t>> rows_with;
  for (std::size_t row = 0; row < message_table().size(); ++row) {
    for (const std::string_view keyword : split(message_table()[row].keywords, '|')) rows_with[keyword].push_back(row);
    before_.emplace_back(std::vector<PatternSet::Alternatives>{{fmt::format(".*?({})$", message_table()[row].before)}});
  }
  for (const auto& [keyword, rows] : rows_with) {
    PatternSet::Alternatives after;
    for (const std::size_t row : rows) after.emplace_back(message_table()[row].after);
    finder_.add(keyword);
    rows_.push_back(rows);
    after_.emplace_back(std::vector<PatternSet::Alternatives>{after});
  }
}

Fields MessageIndex::match_after(std::size_t keyword, std::string_view text) const {
  Fields fields = first_pattern(keyword).after.empty() ? Fields{text, {.row = 0}} : after_[keyword].match(text);
  if (fields.layout.row >= 0) fields.layout.row = static_cast<std::int16_t>(rows_[keyword][fields.layout.row]);
  return fields;
}

Fields MessageIndex::match_before(std::size_t row, std::string_view text) const {
  return message_table()[row].before.empty() ? Fields() : before_[row].match(text);
}

}  // namespace rdmatop::triage
