#include "triage/decoding/line_cleaner.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "core/text.hpp"
#include "triage/decoding/vec16.hpp"

namespace rdmatop::triage {
namespace {

constexpr char kEsc = '\x1b';

struct Escape {
  std::string_view written;
  std::string_view meant;
};

constexpr Escape kEscapes[] = {
    {"\\n", "\n"},        {"\\r", "\n"},        {"\\t", " "},          {"\\\"", "\""},
    {"\\'", "'"},         {"\\/", "/"},         {"\\_", "_"},          {"\\<", "<"},
    {"\\>", ">"},         {"\\[", "["},         {"\\]", "]"},          {"\\\\", "\\"},
    {"\\033", "\x1b"},    {"#033", "\x1b"},     {"^[", "\x1b"},        {"**", ""},
    {"&lt;", "<"},        {"&gt;", ">"},        {"&amp;", "&"},        {"&quot;", "\""},
    {"&#39;", "'"},       {"&nbsp;", " "},      {"\xc2\xa0", " "},     {"\r", "\n"},
    {"\xef\xbb\xbf", ""}, {"\xe2\x80\x8b", ""}, {"\xe2\x80\xaf", " "}, {"\xe2\x90\x9b", "\x1b"},
};

/// Whether cleaning may change `first`, which `second` follows. For one signed byte, or for a Vec16.
template <class Bytes>
auto may_change(Bytes first, Bytes second) {
  return (first < ' ') | (first == '\\') | (first == '&') | (first == '^') | ((first == '#') & (second == '0')) |
         ((first == ' ') & (second == ' ')) | ((first == ']') & (second == '(')) | ((first == '*') & (second == '*'));
}

/// Moves one character or escape from the front of `text` to `out`.
void take_character(std::string_view& text, std::string& out) {
  const std::size_t digits = text.starts_with("\\u") ? 4 : text.starts_with("\\x") ? 2 : 0;
  if (digits != 0 && text.size() >= 2 + digits) {
    if (const auto code = parse_hex(text.substr(2, digits))) {
      out += *code < 0x80 ? static_cast<char>(*code) : ' ';
      text.remove_prefix(2 + digits);
      return;
    }
  }
  for (const Escape& escape : kEscapes) {
    if (escape.written[0] != text[0] || !text.starts_with(escape.written)) continue;
    out += escape.meant;
    text.remove_prefix(escape.written.size());
    return;
  }
  out += text[0];
  text.remove_prefix(1);
}

/// How many leading bytes need no cleaning. The last byte is never counted.
std::size_t clean_length(std::string_view text) {
  std::size_t at = 0;
  // A byte at a time, triage is 1.5 to 2 times slower on long lines and on logs of errors.
  for (; at + kVecBytes < text.size(); at += kVecBytes) {
    const auto found =
        std::bit_cast<std::array<std::uint64_t, 2>>(may_change(load_vec(&text[at]), load_vec(&text[at + 1])));
    if ((found[0] | found[1]) != 0) break;
  }
  while (at + 1 < text.size() && may_change<signed char>(text[at], text[at + 1]) == 0) ++at;
  return at;
}

std::string unescaped(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const std::size_t plain = clean_length(text);
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    take_character(text, out);
  }
  return out;
}

/// The length of the terminal sequence that `text` starts with.
std::size_t sequence_length(std::string_view text) {
  if (text.starts_with("\x1b(")) return std::min<std::size_t>(3, text.size());
  if (!text.starts_with("\x1b[")) return 1;
  const std::size_t last = text.find_first_not_of("0123456789;:?", 2);
  return last == std::string_view::npos ? text.size() : last + 1;
}

/// Chat programs turn 192.0.2.1 into "[192.0.2.1](http://192.0.2.1/)". Returns how many bytes of `text` to skip.
std::size_t undo_link(std::string_view text, std::string& out) {
  constexpr std::size_t kMaxLinkBytes = 200;
  if (!text.starts_with("](http")) return 0;
  const std::size_t close = text.substr(0, kMaxLinkBytes).find(')');
  const std::size_t from = out.size() - std::min(out.size(), kMaxLinkBytes);
  const std::size_t open = std::string_view(out).substr(from).rfind('[');
  if (close == std::string_view::npos || open == std::string_view::npos) return 0;
  out.erase(from + open, 1);
  return close + 1;
}

}  // namespace

bool needs_cleaning(std::string_view line) {
  return !line.empty() && (clean_length(line) + 1 < line.size() || static_cast<signed char>(line.back()) < ' ');
}

std::string clean_line(std::string_view line) {
  const std::string plain = unescaped(line);
  std::string out;
  out.reserve(plain.size());
  for (std::string_view text = plain; !text.empty();) {
    const char c = text[0];
    std::size_t taken = 1;
    if (c == kEsc) {
      taken = sequence_length(text);
    } else if (c != '\n' && static_cast<unsigned char>(c) <= ' ') {
      if (!out.ends_with(' ')) out += ' ';
    } else if (const std::size_t link = undo_link(text, out)) {
      taken = link;
    } else {
      taken = std::max<std::size_t>(1, clean_length(text));
      out += text.substr(0, taken);
    }
    text.remove_prefix(taken);
  }
  return out;
}

}  // namespace rdmatop::triage
