#pragma once

#include <span>
#include <string>
#include <vector>

#include "tui/line.hpp"

namespace rdmatop::tui {

/// In the cell that the right half of a wide character covers.
inline constexpr char32_t kWideTail = 0;

struct Cell {
  char32_t glyph = U' ';
  Tone tone = Tone::Plain;
  bool inverse = false;

  bool operator==(const Cell&) const = default;
};

/// A screenful of cells. Everything is drawn here, and Terminal sends it to the screen.
class Canvas {
 public:
  Canvas(int width, int height);

  int width() const { return width_; }
  int height() const { return height_; }
  std::span<Cell> row(int y);
  std::span<const Cell> row(int y) const;

 private:
  int width_, height_;
  std::vector<Cell> cells_;
};

/// A rectangle of a Canvas. What is drawn outside it is dropped.
class Region {
 public:
  explicit Region(Canvas& canvas) : canvas_(&canvas), width_(canvas.width()), height_(canvas.height()) {}

  int width() const { return width_; }
  int height() const { return height_; }

  /// Each cuts a piece off this Region and returns it: a smaller one, if there is not enough left.
  Region take_top(int rows);
  Region take_bottom(int rows);
  Region take_left(int columns);
  Region take_right(int columns);
  /// Without a column on either side.
  Region padded() const;

  /// Ends in an ellipsis where it does not fit.
  void put(int x, int y, const Line& line) const;
  void put_right(int y, const Line& line) const;
  /// Puts a line on the top row and cuts that off.
  void print(const Line& line);
  void fill(char32_t glyph, Tone tone, bool inverse = false) const;
  /// Shows what is here as selected. Warnings keep their colour.
  void highlight() const;

 private:
  Cell& at(int x, int y) const { return canvas_->row(y_ + y)[x_ + x]; }

  Canvas* canvas_;
  int x_ = 0, y_ = 0, width_, height_;
};

/// What replaces a glyph on a terminal without Unicode.
char ascii_for(char32_t glyph);

}  // namespace rdmatop::tui
