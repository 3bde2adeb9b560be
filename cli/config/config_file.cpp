#include "cli/config/config_file.hpp"

#include <fmt/format.h>

#include <CLI/Config.hpp>
#include <algorithm>
#include <sstream>

#include "core/text.hpp"
#include "os/files.hpp"

namespace rdmatop::cli {
namespace {

constexpr std::size_t kLargestConfigFile = std::size_t{64} << 10;

/// A section's name or an assignment, on one line and without its comments.
struct Statement {
  std::string text;
  std::size_t line = 0;
};

/// CLI11 gives no line numbers, and takes a # in a string for a comment. So it is given one statement at a time.
Result<std::vector<Statement>> split_statements(std::string_view text, const ConfigFile& file) {
  std::vector<Statement> statements;
  std::size_t number = 0;
  int open_lists = 0;
  for (const std::string_view line : split(without_bom(text), '\n')) {
    ++number;
    if (contains(line, std::string_view("\0", 1)))
      return Error{"this is not a text file in UTF-8"}.within(file.place_of(number));
    if (contains(trim(line), "\r"))
      return Error{"lines end in CR alone", "save it with LF or CRLF"}.within(file.place_of(number));
    const bool continues = open_lists > 0;
    char quote = 0;
    std::size_t end = 0;
    for (; end < line.size() && (quote != 0 || line[end] != '#'); ++end) {
      const char c = line[end];
      if (c == '\\' && quote == '"')
        return Error{"escapes are not supported", "put the text in single quotes"}.within(file.place_of(number));
      if (quote == 0) open_lists += c == '[' ? 1 : c == ']' ? -1 : 0;
      if (c == quote || (quote == 0 && (c == '"' || c == '\''))) quote = quote == 0 ? c : '\0';
    }
    if (quote != 0) return Error{"a quote is not closed"}.within(file.place_of(number));
    if (open_lists < 0) return Error{"a ] closes no list"}.within(file.place_of(number));
    const std::string_view kept = trim(line.substr(0, end));
    if (!continues && !kept.empty()) statements.push_back({"", number});
    if (!kept.empty()) statements.back().text += kept;
  }
  if (open_lists > 0) return Error{"a [ is not closed"}.within(file.place_of(statements.back().line));
  return statements;
}

Result<ConfigEntry> parse_assignment(const Statement& statement, const std::string& section) {
  const std::size_t equals = statement.text.find('=');
  const std::string_view key = trim(std::string_view(statement.text).substr(0, equals));
  std::string value(equals == std::string::npos ? "" : trim(std::string_view(statement.text).substr(equals + 1)));
  if (key.empty() || value.empty() || key.starts_with('[') || key.starts_with(';'))
    return Error{fmt::format("'{:.80}' is not KEY = VALUE", statement.text), "for example: expect-devices = 8"};
  if (value.starts_with('[') && !value.ends_with(']')) return Error{"there is more after the list"};
  if (value.ends_with(",]")) value.erase(value.size() - 2, 1);
  CLI::ConfigTOML toml;
  toml.comment('\0');
  std::istringstream input(fmt::format("{}{} = {}", section, key, value));
  const std::vector<CLI::ConfigItem> items = toml.from_config(input);
  const auto item = std::ranges::find_if(items, [](const CLI::ConfigItem& each) { return each.name != "++"; });
  if (item == items.end()) return Error{fmt::format("'{:.80}' is not KEY = VALUE", statement.text)};
  if (!value.starts_with('[') && item->inputs.size() != 1)
    return Error{fmt::format("{} has more than one value", key), "put the text in quotes, or a list in [ ]"};
  return ConfigEntry{join(item->parents, " "), item->name, item->inputs, statement.line};
}

}  // namespace

std::string ConfigFile::place_of(std::size_t line) const { return fmt::format("{}, line {}", path, line); }

Result<ConfigFile> parse_config(std::string_view text, const std::string& path) {
  ConfigFile file{path, true};
  std::string section;
  for (const Statement& statement : TRY(split_statements(text, file))) {
    if (statement.text.starts_with('[') && statement.text.ends_with(']')) {
      section = std::string(trim(statement.text.substr(1, statement.text.size() - 2))) + ".";
      continue;
    }
    Result<ConfigEntry> entry = parse_assignment(statement, section);
    if (!entry) return entry.error().within(file.place_of(statement.line));
    for (const ConfigEntry& earlier : file.entries) {
      if (earlier.key == entry->key && earlier.command == entry->command)
        return Error{fmt::format("{} is already set on line {}", entry->key, earlier.line)}.within(
            file.place_of(entry->line));
    }
    file.entries.push_back(*std::move(entry));
  }
  return file;
}

Result<ConfigFile> read_config_file(const std::string& path) {
  const Result<std::string> text = read_file(path, kLargestConfigFile);
  if (!text) return text.error().within("cannot read the configuration");
  return parse_config(*text, path);
}

std::string toml_value(const std::vector<std::string>& values) {
  std::vector<std::string> spelled;
  for (const std::string& value : values) {
    const auto number = parse_unsigned(value);
    const bool bare = (number && std::to_string(*number) == value) || value == "true" || value == "false";
    const std::string text = printable(value);
    const char quote = text.find_first_of("\"\\") == std::string::npos ? '"' : '\'';
    spelled.push_back(bare ? value : quote + text + quote);
  }
  return spelled.size() == 1 ? spelled.front() : "[" + join(spelled, ", ") + "]";
}

}  // namespace rdmatop::cli
