#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Markdown in which text from outside stays text.
namespace rdmatop::report {

std::string markdown_text(std::string_view text);
std::string markdown_items(const std::vector<std::string>& items);
std::string markdown_fenced(std::string_view language, const std::vector<std::string>& lines);
/// With a heading; nothing for no items.
std::string markdown_list(std::string_view title, const std::vector<std::string>& items);
std::string markdown_code(std::string_view title, std::string_view language, const std::vector<std::string>& lines);
/// The first row is the headings.
std::string markdown_table(std::string_view title, const std::vector<std::vector<std::string>>& rows);

}  // namespace rdmatop::report
