#include "report/text_table.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace rdmatop::report {

void TextTable::add(std::vector<Cell> row) {
  row.resize(columns_.size(), "");
  for (Cell& cell : row) cell.text = printable(cell.text);
  rows_.push_back(std::move(row));
}

std::string TextTable::render(const TextStyle& style, std::string_view indent) const {
  std::vector<Cell> header;
  std::vector<std::size_t> widths;
  for (const Column& column : columns_) {
    header.emplace_back(printable(column.title), Tone::Strong);
    widths.push_back(text_width(header.back().text));
  }
  const bool has_header = std::any_of(widths.begin(), widths.end(), [](std::size_t width) { return width > 0; });
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], text_width(row[i].text));
  }

  std::string text;
  const auto add_line = [&](const std::vector<Cell>& row) {
    text += indent;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::size_t padding = widths[i] - text_width(row[i].text);
      const bool right = columns_[i].align == Align::Right;
      text.append(right ? padding : 0, ' ');
      text += style.paint(row[i].text, row[i].tone);
      text.append((right ? 0 : padding) + 2, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  };
  if (has_header) add_line(header);
  for (const auto& row : rows_) add_line(row);
  return text;
}

}  // namespace rdmatop::report
