#include "triage/messages/message_index.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "triage/messages/origin.hpp"

namespace rdmatop::triage {

const MessageIndex& MessageIndex::instance() {
  static const MessageIndex index;
  return index;
}

MessageIndex::MessageIndex()
    : keywords_(collect_keywords()), finder_(keyword_texts()), compiled_(message_table().size()) {}

std::vector<MessageIndex::Keyword> MessageIndex::collect_keywords() {
  std::vector<Keyword> keywords;
  for (std::size_t row = 0; row < message_table().size(); ++row) {
    for (const std::string_view text : split(message_table()[row].keywords, '|')) {
      const auto known =
          std::find_if(keywords.begin(), keywords.end(), [&](const Keyword& k) { return k.text == text; });
      (known != keywords.end() ? *known : keywords.emplace_back(Keyword{text})).rows.push_back(row);
    }
  }
  return keywords;
}

std::vector<std::string_view> MessageIndex::keyword_texts() const {
  std::vector<std::string_view> texts;
  texts.reserve(keywords_.size());
  for (const Keyword& each : keywords_) texts.push_back(each.text);
  return texts;
}

const MessageIndex::Compiled& MessageIndex::compiled(std::size_t row) const {
  Compiled& patterns = compiled_[row];
  std::call_once(patterns.once, [&] {
    const MessagePattern& pattern = message_table()[row];
    patterns.after.emplace(pattern.after);
    if (!pattern.before.empty()) patterns.before.emplace(fmt::format(".*?({})$", pattern.before));
  });
  return patterns;
}

Fields MessageIndex::match_after(std::size_t keyword, std::string_view text, LayoutCache& cache) const {
  const std::vector<std::size_t>& rows = keywords_[keyword].rows;
  if (first_pattern(keyword).after.empty()) return {text, {.row = static_cast<std::int16_t>(rows.front())}};
  return cache.fields(kOriginTables + message_table().size() + keyword, text, [&](std::string_view masked) {
    Layout layout;
    const auto row = std::find_if(rows.begin(), rows.end(),
                                  [&](std::size_t each) { return compiled(each).after->match(masked, layout); });
    if (row != rows.end()) layout.row = static_cast<std::int16_t>(*row);
    return layout;
  });
}

Fields MessageIndex::match_before(std::size_t row, std::string_view text, LayoutCache& cache) const {
  if (message_table()[row].before.empty()) return {};
  return cache.fields(kOriginTables + row, text, [&](std::string_view masked) {
    Layout layout;
    if (compiled(row).before->match(masked, layout)) layout.row = static_cast<std::int16_t>(row);
    return layout;
  });
}

}  // namespace rdmatop::triage
