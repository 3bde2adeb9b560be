#include "tui/draw/canvas.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace rdmatop::tui {

Canvas::Canvas(int width, int height)
    : width_(width), height_(height), cells_(static_cast<std::size_t>(width) * height) {}

std::span<Cell> Canvas::row(int y) { return std::span(cells_).subspan(static_cast<std::size_t>(y) * width_, width_); }

std::span<const Cell> Canvas::row(int y) const {
  return std::span(cells_).subspan(static_cast<std::size_t>(y) * width_, width_);
}

Region Region::take_top(int rows) {
  Region piece = *this;
  piece.height_ = std::clamp(rows, 0, height_);
  y_ += piece.height_;
  height_ -= piece.height_;
  return piece;
}

Region Region::take_bottom(int rows) {
  Region piece = *this;
  *this = piece.take_top(height_ - rows);
  return piece;
}

Region Region::take_left(int columns) {
  Region piece = *this;
  piece.width_ = std::clamp(columns, 0, width_);
  x_ += piece.width_;
  width_ -= piece.width_;
  return piece;
}

Region Region::take_right(int columns) {
  Region piece = *this;
  *this = piece.take_left(width_ - columns);
  return piece;
}

Region Region::padded() const {
  Region inner = *this;
  inner.take_left(1);
  inner.take_right(1);
  return inner;
}

void Region::put(int x, int y, const Line& line) const {
  if (y < 0 || y >= height_ || x < 0 || x >= width_) return;
  for (const Span& span : line) {
    const std::string safe = printable(span.text);
    for (std::string_view rest = safe; !rest.empty();) {
      const Glyph glyph = take_glyph(rest);
      for (std::size_t part = 0; part < glyph.width; ++part) {
        if (x == width_) {
          if (at(x - 1, y).glyph == kWideTail) at(x - 2, y).glyph = U' ';
          at(x - 1, y).glyph = U'…';
          return;
        }
        at(x++, y) = {part == 0 ? glyph.code : kWideTail, span.tone, span.inverse};
      }
    }
  }
}

void Region::put_right(int y, const Line& line) const { put(std::max(0, width_ - width_of(line)), y, line); }

void Region::print(const Line& line) { take_top(1).put(0, 0, line); }

void Region::fill(char32_t glyph, Tone tone, bool inverse) const {
  for (int y = 0; y < height_; ++y) {
    for (int x = 0; x < width_; ++x) at(x, y) = {glyph, tone, inverse};
  }
}

void Region::highlight() const {
  for (int y = 0; y < height_; ++y) {
    for (int x = 0; x < width_; ++x) {
      Cell& cell = at(x, y);
      cell.inverse = true;
      if (cell.tone != Tone::Warning && cell.tone != Tone::Critical) cell.tone = Tone::Accent;
    }
  }
}

char ascii_for(char32_t glyph) {
  constexpr std::u32string_view kGlyphs = U"▁▂▃▄▅▆▇█■▪·─━│┤└…▸▴▾▲●✓✗↑↓←→";
  constexpr std::string_view kAscii = "_.,:=+*##:.-=|++>>^v!o+X^v<>";
  static_assert(kGlyphs.size() == kAscii.size());
  if (glyph == kWideTail) return ' ';
  if (glyph < 0x80) return static_cast<char>(glyph);
  const std::size_t found = kGlyphs.find(glyph);
  return found == std::u32string_view::npos ? '?' : kAscii[found];
}

}  // namespace rdmatop::tui
