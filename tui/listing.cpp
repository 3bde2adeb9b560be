#include "tui/listing.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "core/text.hpp"

namespace rdmatop::tui {
namespace {

/// Ignores case, without a lower-case copy of each row.
bool has_word(std::string_view text, std::string_view lower_word) {
  const auto same = [](char c, char lower) { return (c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) == lower; };
  return std::search(text.begin(), text.end(), lower_word.begin(), lower_word.end(), same) != text.end();
}

void append_text(std::string& text, const Line& cell) {
  for (const Span& span : cell) text += span.text;
}

}  // namespace

void Listing::arrange(const Cursor& cursor, const PageInput& input) {
  order_.resize(unfiltered_size());
  std::iota(order_.begin(), order_.end(), 0);
  if (!cursor.filter.empty()) keep_matching(cursor.filter, input);
  if (!cursor.sort_column) {
    if (cursor.descending) std::reverse(order_.begin(), order_.end());
  } else if (table_.columns[*cursor.sort_column].number) {
    sort_by_number(table_.columns[*cursor.sort_column], cursor.descending);
  } else {
    sort_by_text(table_.columns[*cursor.sort_column], cursor.descending, input);
  }
}

std::optional<std::size_t> Listing::find(const Subject& wanted, std::size_t likely) const {
  if (likely < size() && subject(likely) == wanted) return likely;
  for (std::size_t index = 0; index < size(); ++index) {
    if (subject(index) == wanted) return index;
  }
  return std::nullopt;
}

void Listing::keep_matching(std::string_view filter, const PageInput& input) {
  const std::string lower_filter = to_lower(filter);
  const std::vector<std::string_view> wanted = words(lower_filter);
  std::string text;
  std::erase_if(order_, [&](std::size_t row) {
    text.clear();
    if (table_.search_text) {
      table_.search_text(row, text);
    } else {
      for (const Column<std::size_t>& column : table_.columns) {
        if (column.heading.layout != Layout::Chart) append_text(text += ' ', column.cell(row, {input}));
      }
    }
    return !std::all_of(wanted.begin(), wanted.end(), [&](std::string_view word) { return has_word(text, word); });
  });
}

void Listing::sort_by_number(const Column<std::size_t>& column, bool descending) {
  std::vector<std::pair<double, std::size_t>> keyed;
  keyed.reserve(order_.size());
  for (const std::size_t row : order_) {
    const std::optional<double> number = column.number(row);
    keyed.emplace_back(number ? *number * (descending ? -1 : 1) : std::numeric_limits<double>::infinity(), row);
  }
  std::stable_sort(keyed.begin(), keyed.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  std::transform(keyed.begin(), keyed.end(), order_.begin(), [](const auto& entry) { return entry.second; });
}

/// A long table has few distinct texts in a column, so those are sorted instead of the rows. Empty cells go last.
void Listing::sort_by_text(const Column<std::size_t>& column, bool descending, const PageInput& input) {
  std::unordered_map<std::string, std::vector<std::size_t>> rows_with;
  for (const std::size_t row : std::exchange(order_, {})) {
    std::string text;
    append_text(text, column.cell(row, {input}));
    rows_with[text].push_back(row);
  }
  std::vector<std::pair<std::string, std::vector<std::size_t>>> groups(rows_with.begin(), rows_with.end());
  std::sort(groups.begin(), groups.end(), [&](const auto& a, const auto& b) {
    if (a.first.empty() || b.first.empty()) return !a.first.empty();
    return descending ? natural_less(b.first, a.first) : natural_less(a.first, b.first);
  });
  for (const auto& [text, rows] : groups) order_.insert(order_.end(), rows.begin(), rows.end());
}

}  // namespace rdmatop::tui
