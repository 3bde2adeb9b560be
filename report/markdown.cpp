#include "report/markdown.hpp"

#include <fmt/format.h>

#include <cctype>

#include "core/text.hpp"

namespace rdmatop::report {

std::string markdown_text(std::string_view text) {
  std::string escaped;
  const std::string safe = printable(text);
  for (std::size_t i = 0; i < safe.size(); ++i) {
    // Within a word an underscore is no emphasis, and mlx5\_3 would be hard to search for.
    const auto in_word = [&](std::size_t at) {
      return at < safe.size() && std::isalnum(static_cast<unsigned char>(safe[at])) != 0;
    };
    const bool special =
        safe[i] == '_' ? !(in_word(i - 1) && in_word(i + 1)) : contains("\\`*[]<>|~&@#!", safe.substr(i, 1));
    if (special) escaped += '\\';
    escaped += safe[i];
  }
  return escaped;
}

std::string markdown_items(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text += fmt::format("- {}\n", markdown_text(item));
  return text;
}

std::string markdown_fenced(std::string_view language, const std::vector<std::string>& lines) {
  std::string body;
  for (const std::string& line : lines) body += printable(line) + '\n';
  std::string fence = "```";
  while (contains(body, fence)) fence += '`';
  return fmt::format("{}{}\n{}{}\n", fence, language, body, fence);
}

std::string markdown_list(std::string_view title, const std::vector<std::string>& items) {
  return items.empty() ? "" : fmt::format("\n### {}\n\n{}", title, markdown_items(items));
}

std::string markdown_code(std::string_view title, std::string_view language, const std::vector<std::string>& lines) {
  return fmt::format("\n### {}\n\n{}", title, markdown_fenced(language, lines));
}

std::string markdown_table(std::string_view title, const std::vector<std::vector<std::string>>& rows) {
  if (rows.size() < 2) return {};
  std::string text = fmt::format("\n### {}\n\n", title);
  for (const std::vector<std::string>& row : rows) {
    for (const std::string& cell : row) text += fmt::format("| {} ", cell.empty() ? "-" : markdown_text(cell));
    text += "|\n";
    if (&row != &rows.front()) continue;
    for (std::size_t column = 0; column < row.size(); ++column) text += "|---";
    text += "|\n";
  }
  return text;
}

}  // namespace rdmatop::report
