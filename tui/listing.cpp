#include "tui/listing.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/text.hpp"

namespace rdmatop::tui {
namespace {

/// In any case, without a lower-case copy of each row.
bool holds_word(std::string_view text, std::string_view lower_word) {
  const auto same = [](char c, char lower) { return (c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) == lower; };
  return std::search(text.begin(), text.end(), lower_word.begin(), lower_word.end(), same) != text.end();
}

template <class SortKey, class Less>
void order_by(std::vector<std::uint32_t>& order, std::vector<std::pair<SortKey, std::uint32_t>> keyed, Less less) {
  std::stable_sort(keyed.begin(), keyed.end(), [&](const auto& a, const auto& b) { return less(a.first, b.first); });
  std::transform(keyed.begin(), keyed.end(), order.begin(), [](const auto& entry) { return entry.second; });
}

}  // namespace

void Listing::arrange(const Cursor& cursor, const PageInput& input) {
  order_.resize(unfiltered_size());
  std::iota(order_.begin(), order_.end(), 0);
  if (!cursor.filter.empty()) keep_matching(cursor.filter, input);
  if (!cursor.sort_column) {
    if (cursor.descending) std::reverse(order_.begin(), order_.end());
  } else if (sorts_by_number(*cursor.sort_column)) {
    sort_by_number(*cursor.sort_column, cursor.descending);
  } else {
    sort_by_text(*cursor.sort_column, cursor.descending, input);
  }
}

std::optional<std::size_t> Listing::find(const Subject& wanted, std::size_t likely) const {
  if (likely < size() && subject(likely) == wanted) return likely;
  for (std::size_t index = 0; index < size(); ++index) {
    if (subject(index) == wanted) return index;
  }
  return std::nullopt;
}

void Listing::append_cell_text(std::size_t row, std::size_t column, const PageInput& input, std::string& text) const {
  for (const Span& span : cell_of(row, column, {input})) text += span.text;
}

void Listing::keep_matching(std::string_view filter, const PageInput& input) {
  const std::string lower_filter = to_lower(filter);
  const std::vector<std::string_view> wanted = words(lower_filter);
  std::string text;
  std::erase_if(order_, [&](std::uint32_t row) {
    text.clear();
    if (!append_search_text(row, text)) {
      for (std::size_t column = 0; column < column_count(); ++column) {
        if (heading(column).layout != Layout::Chart) append_cell_text(row, column, input, text += ' ');
      }
    }
    return !std::all_of(wanted.begin(), wanted.end(), [&](std::string_view word) { return holds_word(text, word); });
  });
}

void Listing::sort_by_number(std::size_t column, bool descending) {
  std::vector<std::pair<double, std::uint32_t>> keyed;
  keyed.reserve(order_.size());
  for (const std::uint32_t row : order_) {
    const std::optional<double> number = number_of(row, column);
    keyed.emplace_back(!number ? std::numeric_limits<double>::infinity() : descending ? -*number : *number, row);
  }
  order_by(order_, std::move(keyed), std::less<>());
}

void Listing::sort_by_text(std::size_t column, bool descending, const PageInput& input) {
  std::vector<std::pair<std::string, std::uint32_t>> keyed;
  keyed.reserve(order_.size());
  for (const std::uint32_t row : order_) append_cell_text(row, column, input, keyed.emplace_back("", row).first);
  order_by(order_, std::move(keyed), [&](const std::string& a, const std::string& b) {
    return descending ? natural_less(b, a) : natural_less(a, b);
  });
}

}  // namespace rdmatop::tui
