#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/text_layout.hpp"

/// Styled text. It may come from outside: it is made printable when it is measured or drawn.
namespace rdmatop::tui {

struct Span {
  std::string text;
  Tone tone = Tone::Plain;
  bool inverse = false;
};

using Line = std::vector<Span>;

/// Text that wraps, with the lines after the first indented past `lead`.
struct Paragraph {
  Span lead;
  Span body;
};

using Document = std::vector<Paragraph>;

void append_utf8(std::string& text, char32_t glyph);

int width_of(std::string_view text);
int width_of(const Line& line);
void append(Line& line, const Line& more);
/// A paragraph for each of `items`, with `label` before the first.
void append_list(Document& document, std::string_view label, const std::vector<std::string>& items,
                 Tone tone = Tone::Plain);
std::vector<Line> wrap(const Document& document, int width);

}  // namespace rdmatop::tui
