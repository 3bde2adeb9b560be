#include "report/text_style.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace rdmatop::report {
namespace {

std::string_view escape_code(Tone tone) {
  switch (tone) {
    case Tone::Plain: return "";
    case Tone::Strong: return "1";
    case Tone::Dim: return "2";
    case Tone::Good: return "32";
    case Tone::Warning: return "1;33";
    case Tone::Critical: return "1;31";
  }
  return "";
}

}  // namespace

Tone tone_of(Severity severity) {
  return severity == Severity::Critical ? Tone::Critical : severity == Severity::Warning ? Tone::Warning : Tone::Strong;
}

std::size_t text_width(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xc0) != 0x80; });
}

std::string TextStyle::paint(std::string_view text, Tone tone) const {
  if (!colour || tone == Tone::Plain || text.empty()) return printable(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", escape_code(tone), printable(text));
}

std::string TextStyle::wrap(std::string_view lead, std::string_view text) const {
  std::string lines = printable(lead);
  const std::size_t indent = text_width(lines);
  const std::string safe = printable(text);
  std::size_t column = indent;
  for (const std::string_view word : words(safe)) {
    if (column > indent && column + 1 + text_width(word) > width) {
      lines += '\n' + std::string(indent, ' ');
      column = indent;
    }
    if (column > indent) {
      lines += ' ';
      ++column;
    }
    lines += word;
    column += text_width(word);
  }
  return lines + '\n';
}

std::string TextStyle::next_steps(const std::vector<std::string>& commands) const {
  std::string lines;
  for (const std::string& command : commands) {
    lines += fmt::format("  {}  {}\n", lines.empty() ? paint("Next", Tone::Strong) : "    ", printable(command));
  }
  return lines;
}

}  // namespace rdmatop::report
