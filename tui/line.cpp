#include "tui/line.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"

namespace rdmatop::tui {

void append_utf8(std::string& text, char32_t glyph) {
  const int trailing = glyph < 0x80 ? 0 : glyph < 0x800 ? 1 : glyph < 0x10000 ? 2 : 3;
  text += static_cast<char>(trailing == 0 ? glyph : (0xff80U >> trailing) | glyph >> (6 * trailing));
  for (int i = trailing - 1; i >= 0; --i) text += static_cast<char>(0x80 | (glyph >> (6 * i) & 0x3f));
}

int width_of(std::string_view text) { return static_cast<int>(text_width(printable(text))); }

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
    const std::string body = printable(paragraph.body.text);
    Span lead = paragraph.lead;
    for (const std::string_view piece : wrap_words(body, std::max(0, width - indent), LongWords::Split)) {
      lines.push_back({lead, {std::string(piece), paragraph.body.tone}});
      lead = {std::string(indent, ' ')};
    }
  }
  return lines;
}

}  // namespace rdmatop::tui
