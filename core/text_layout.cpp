#include "core/text_layout.hpp"

#include <algorithm>
#include <clocale>
#include <cwchar>

namespace rdmatop {
namespace {

/// How many bytes of `text` fit in `width` columns. At least one character, so that wrapping always advances.
std::size_t fitting_bytes(std::string_view text, std::size_t width) {
  std::size_t bytes = 0;
  std::size_t columns = 0;
  for (std::string_view rest = text; !rest.empty(); bytes = text.size() - rest.size()) {
    columns += take_glyph(rest).width;
    if (columns > width && bytes > 0) break;
  }
  return bytes;
}

}  // namespace

Glyph take_glyph(std::string_view& text) {
  auto code = static_cast<wchar_t>(static_cast<unsigned char>(text[0]));
  std::size_t bytes = 1;
  int width = 1;
  if (code >= 0x80) {
    // Both calls need a UTF-8 locale, and a compute node often has none set.
    static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const locale_t before = ::uselocale(utf8);
    std::mbstate_t state{};
    const std::size_t decoded = std::mbrtowc(&code, text.data(), text.size(), &state);
    if (decoded <= text.size()) bytes = decoded;
    width = ::wcwidth(code);
    ::uselocale(before);
  }
  text.remove_prefix(bytes);
  return {static_cast<char32_t>(code), width < 0 ? 1 : static_cast<std::size_t>(width)};
}

std::size_t text_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += take_glyph(text).width;
  return width;
}

std::vector<std::string_view> wrap_words(std::string_view text, std::size_t width, LongWords long_words) {
  std::vector<std::string_view> lines;
  do {
    std::size_t end = fitting_bytes(text, width);
    if (end < text.size()) {
      const std::size_t space = text.rfind(' ', end);
      if (space != std::string_view::npos && space > 0) {
        end = space;
      } else if (long_words == LongWords::Keep) {
        end = text.find(' ', end);
      }
    }
    lines.push_back(text.substr(0, end));
    text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
  } while (!text.empty());
  return lines;
}

}  // namespace rdmatop
