#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/text_style.hpp"

namespace rdmatop::report {

enum class Align { Left, Right };

/// Columns as wide as their widest cell. Every cell is made printable.
class TextTable {
 public:
  struct Column {
    std::string title;
    Align align = Align::Left;
  };
  struct Cell {
    Cell(std::string content, Tone content_tone = Tone::Plain) : text(std::move(content)), tone(content_tone) {}
    Cell(const char* content, Tone content_tone = Tone::Plain) : text(content), tone(content_tone) {}
    Cell(std::string_view content, Tone content_tone = Tone::Plain) : text(content), tone(content_tone) {}
    std::string text;
    Tone tone;
  };

  /// With no title in any column there is no header line.
  explicit TextTable(std::vector<Column> columns) : columns_(std::move(columns)) {}
  /// How a value that is not known is shown.
  static Cell unknown() { return {"-", Tone::Dim}; }

  void add(std::vector<Cell> row);
  bool empty() const { return rows_.empty(); }
  std::string render(const TextStyle& style, std::string_view indent = "") const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace rdmatop::report
