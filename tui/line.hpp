#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// Styled text. It may come from outside: it is made inert when it is measured or drawn.
namespace rdmatop::tui {

/// Colours by meaning.
enum class Tone : std::uint8_t { Plain, Strong, Dim, Accent, Good, Warning, Critical, Transmit, Receive };

struct Span {
  std::string text;
  Tone tone = Tone::Plain;
  bool inverse = false;
};

using Line = std::vector<Span>;

/// Prose that wraps, with the lines after the first indented past `lead`.
struct Paragraph {
  Span lead;
  Span body;
};

using Document = std::vector<Paragraph>;

/// One element for each terminal column: a wide character is followed by kWideTail.
inline constexpr char32_t kWideTail = 0;
std::u32string to_columns(std::string_view text);
void append_utf8(std::string& text, char32_t glyph);

int width_of(std::string_view text);
int width_of(const Line& line);
void append(Line& line, const Line& more);
/// A paragraph for each of `items`, with `label` before the first.
void append_list(Document& document, std::string_view label, const std::vector<std::string>& items,
                 Tone tone = Tone::Plain);
std::vector<Line> wrap(const Document& document, int width);

}  // namespace rdmatop::tui
