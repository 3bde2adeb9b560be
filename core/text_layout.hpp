#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

/// What the live view and the text reports share. All text given here must be printable().
namespace rdmatop {

/// Colours by meaning.
enum class Tone : std::uint8_t { Plain, Strong, Dim, Accent, Good, Warning, Critical, Transmit, Receive };

struct Glyph {
  char32_t code;
  std::size_t width;  ///< In terminal columns: 0, 1 or 2.
};

/// Removes the first character from `text`, which is not empty.
Glyph take_glyph(std::string_view& text);
/// In terminal columns, whatever the user's locale is.
std::size_t text_width(std::string_view text);

/// What to do with a word that is wider than a line.
enum class LongWords { Keep, Split };
/// Breaks `text` at spaces into at least one line.
std::vector<std::string_view> wrap_words(std::string_view text, std::size_t width, LongWords long_words);

}  // namespace rdmatop
