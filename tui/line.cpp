#include "tui/line.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cwchar>

#include "core/text.hpp"

namespace rdmatop::tui {
namespace {

/// `text` is valid UTF-8.
char32_t take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 1;
  char32_t code = length == 1 ? lead : lead & (0x7fU >> length);
  for (std::size_t i = 1; i < length; ++i) code = code << 6 | (text[i] & 0x3f);
  text.remove_prefix(length);
  return code;
}

/// How much of `rest` goes on a line: up to a space where there is one, and never half a character.
std::size_t line_length(std::u32string_view rest, std::size_t room) {
  if (rest.size() <= room) return rest.size();
  const std::size_t space = rest.rfind(U' ', room);
  if (space != std::u32string_view::npos && space > 0) return space;
  return rest[room] == kWideTail ? room - 1 : room;
}

}  // namespace

std::u32string to_columns(std::string_view text) {
  const std::string safe = printable(text);
  std::u32string columns;
  for (std::string_view rest = safe; !rest.empty();) {
    const char32_t glyph = take_character(rest);
    const int width = glyph < 0x80 ? 1 : ::wcwidth(static_cast<wchar_t>(glyph));
    // A character without width would join its neighbour's cell.
    columns += width == 0 ? U'?' : glyph;
    if (width == 2) columns += kWideTail;
  }
  return columns;
}

void append_utf8(std::string& text, char32_t glyph) {
  if (glyph == kWideTail) return;
  const int trailing = glyph < 0x80 ? 0 : glyph < 0x800 ? 1 : glyph < 0x10000 ? 2 : 3;
  text += static_cast<char>(trailing == 0 ? glyph : (0xff80U >> trailing) | glyph >> (6 * trailing));
  for (int i = trailing - 1; i >= 0; --i) text += static_cast<char>(0x80 | (glyph >> (6 * i) & 0x3f));
}

int width_of(std::string_view text) { return static_cast<int>(to_columns(text).size()); }

int width_of(const Line& line) {
  int width = 0;
  for (const Span& span : line) width += width_of(span.text);
  return width;
}

void append(Line& line, const Line& more) { line.insert(line.end(), more.begin(), more.end()); }

void append_list(Document& document, std::string_view label, const std::vector<std::string>& items, Tone tone) {
  for (const std::string& item : items) {
    document.push_back({{fmt::format("{:<9} ", label), Tone::Dim}, {item, tone}});
    label = "";
  }
}

std::vector<Line> wrap(const Document& document, int width) {
  std::vector<Line> lines;
  for (const Paragraph& paragraph : document) {
    const int indent = width_of(paragraph.lead.text);
    const std::u32string body = to_columns(paragraph.body.text);
    std::u32string_view rest = body;
    Span lead = paragraph.lead;
    do {
      const std::size_t length = line_length(rest, std::max(2, width - indent));
      Span piece{"", paragraph.body.tone};
      for (const char32_t glyph : rest.substr(0, length)) append_utf8(piece.text, glyph);
      lines.push_back({lead, piece});
      lead = {std::string(indent, ' ')};
      rest.remove_prefix(std::min(rest.find_first_not_of(U' ', length), rest.size()));
    } while (!rest.empty());
  }
  return lines;
}

}  // namespace rdmatop::tui
