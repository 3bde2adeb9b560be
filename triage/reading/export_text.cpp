#include <re2/re2.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "triage/reading/export_reader.hpp"
#include "triage/reading/line_order.hpp"

namespace rdmatop::triage {
namespace {

/// A title, Grafana's summary of the query or logcli's notes may come first.
constexpr std::uint32_t kMaxTitleLines = 8;

/// Splits one row of a table, whose quoted cells may go on over several lines.
class CsvRow {
 public:
  /// True once the row is whole.
  bool add_line(std::string_view line, char separator) {
    quoted_ ? cells.back().push_back('\n') : cells.assign(1, "");
    for (std::size_t at = 0; at < line.size(); ++at) {
      const char c = line[at];
      if (c == '"' && quoted_ && line.substr(at + 1).starts_with('"')) {
        cells.back() += line[++at];
      } else if (c == '"' && (quoted_ || trim(cells.back()).empty())) {
        if (!quoted_) cells.back().clear();
        quoted_ = !quoted_;
      } else if (c == separator && !quoted_) {
        cells.emplace_back();
      } else {
        cells.back() += c;
      }
    }
    return !quoted_;
  }

  std::vector<std::string> cells;

 private:
  bool quoted_ = false;
};

class CsvExportReader final : public ExportReader {
 public:
  CsvExportReader(std::vector<std::string> header, std::uint32_t header_line, char separator)
      : header_(std::move(header)), header_line_(header_line), separator_(separator) {}

  void add_line(std::string_view line, std::uint32_t number, ExportEntries& entries) override {
    if (number < header_line_) entries.add_plain(line, number);
    if (number <= header_line_) return;
    if (waiting_ == 0) first_line_ = number;
    waiting_ += line.size() + 1;
    if (row_.add_line(line, separator_)) add_row(entries);
  }

  Status finish(ExportEntries& entries) override {
    if (waiting_ == 0) return {};
    add_row(entries);
    return Error{"the quotation mark in line " + std::to_string(first_line_) + " is not closed"};
  }

  std::size_t waiting_bytes() const override { return waiting_; }

 private:
  void add_row(ExportEntries& entries) {
    waiting_ = 0;
    std::vector<std::string>& cells = row_.cells;
    if (cells == header_) return;
    // A script may leave the separators in a message unquoted.
    const auto is_message = [](const std::string& name) { return EntryFields::kind_of(name) == EntryFields::Message; };
    const auto message = std::ranges::find_if(header_, is_message) - header_.begin();
    if (cells.size() > header_.size()) {
      const auto first = cells.begin() + message, end = first + std::ssize(cells) - std::ssize(header_) + 1;
      *first = join({first, end}, {&separator_, 1});
      cells.erase(first + 1, end);
    }
    EntryFields fields;
    for (std::size_t i = 0; i < cells.size(); ++i) fields.set(header_[i], cells[i]);
    if (!fields.has(EntryFields::Message)) return entries.add_plain(join(cells, {&separator_, 1}), first_line_);
    if (fields.has(EntryFields::Labels)) fields.set_labels(fields[EntryFields::Labels]);
    unwrap_json_message(fields);
    entries.add(fields, first_line_);
  }

  std::vector<std::string> header_;
  std::uint32_t header_line_, first_line_ = 0;
  char separator_;
  CsvRow row_;
  std::size_t waiting_ = 0;
};

/// What stands before the message: the time, and then labels or a stream's name.
struct TextExportForm {
  RE2 prefix;
  std::string_view second;
  std::string_view needs;  ///< In one of the first times, to tell it from an ordinary log.
  bool follows_a_blank_line = false;
};

bool take_export_prefix(const TextExportForm& form, std::string_view& line, EntryFields& fields) {
  re2::StringPiece rest(line.data(), line.size());
  std::string time, second;
  if (!RE2::Consume(&rest, form.prefix, &time, &second)) return false;
  fields.set("time", time);
  fields.set(form.second, second);
  line.remove_prefix(line.size() - rest.size());
  return true;
}

class TextExportReader final : public ExportReader {
 public:
  explicit TextExportReader(const TextExportForm& form) : form_(form) {}

  void add_line(std::string_view line, std::uint32_t number, ExportEntries& entries) override {
    EntryFields fields;
    if (!take_export_prefix(form_, line, fields)) {
      return entries.size() == 0 ? entries.add_plain(line, number) : entries.continue_last(line);
    }
    fields.set("line", line);
    if (fields.has(EntryFields::Labels)) fields.set_labels(fields[EntryFields::Labels]);
    unwrap_json_message(fields);
    entries.add(fields, number);
  }

 private:
  const TextExportForm& form_;
};

bool starts_with_a_time(std::string_view line) {
  if (line.starts_with("\x1b[")) line.remove_prefix(line.find('m') + 1);
  return (line.starts_with("20") && line.find('-') == 4) || line.find_first_not_of("0123456789") == 13;
}

}  // namespace

std::unique_ptr<ExportReader> csv_export_reader(std::string_view head) {
  constexpr std::size_t kLongestHeader = 2048;
  for (std::uint32_t number = 1; number <= kMaxTitleLines && !head.empty(); ++number) {
    const std::string_view line = take_line(head).substr(0, kLongestHeader);
    for (const char separator : {',', ';', '\t', '|'}) {
      CsvRow row;
      if (line.find(separator) == std::string_view::npos || !row.add_line(line, separator)) continue;
      const auto has = [&](EntryFields::Kind kind) {
        return std::ranges::any_of(row.cells, [&](const auto& name) { return EntryFields::kind_of(name) == kind; });
      };
      if (has(EntryFields::Time) && has(EntryFields::Message)) {
        return std::make_unique<CsvExportReader>(std::move(row.cells), number, separator);
      }
    }
  }
  return nullptr;
}

std::unique_ptr<ExportReader> text_export_reader(std::string_view head) {
  constexpr std::size_t kLinesChecked = 8;
  std::vector<std::string_view> timed;
  timed.reserve(kLinesChecked);
  bool follows_a_blank_line = false;
  for (std::size_t number = 0; number < kMaxTitleLines + kLinesChecked && !head.empty(); ++number) {
    const std::string_view line = take_line(head);
    if (starts_with_a_time(line)) timed.push_back(line);
    if (timed.empty()) follows_a_blank_line = line.empty();
    if (timed.size() == kLinesChecked || (timed.empty() && number == kMaxTitleLines)) break;
  }
  if (timed.empty()) return nullptr;
  static const std::string colour = R"((?:\x1b\[[\d;]*m)?)";
  static const TextExportForm forms[] = {
      // logcli
      {{colour + R"((\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+)))" + colour + " " + colour +
            R"((\{(?:[\w.]+="(?:[^"\\]|\\.)*"(?:, )?)*\}) *)" + colour + " ?",
        RE2::Latin1},
       "labels"},
      // aws logs tail. Its times are whole milliseconds, unlike syslog's, and a stream's name has no colon.
      {{colour + R"((\d{4}-\d\d-\d\dT[\d:]{8}(?:\.\d{3}000)?\+00:00))" + colour + " " + colour + R"(([^\s:\x1b]+))" +
            colour + "(?: |$)",
        RE2::Latin1},
       "logStreamName",
       "000+00:00"},
      // Grafana, in newer and in older versions.
      {{R"((\d{13})\t(?:\d{4}-\d\d-\d\dT[\d:.]+Z\t)?())", RE2::Latin1}},
      {{R"((\d{4}-\d\d-\d\d[T ][\d:.]{8,}(?:Z|[+-][\d:]+)?)\t())", RE2::Latin1}, "", "", true},
  };
  for (const TextExportForm& form : forms) {
    if (form.follows_a_blank_line && !follows_a_blank_line) continue;
    const auto fits = [&](std::string_view line) {
      EntryFields fields;
      return take_export_prefix(form, line, fields);
    };
    const auto is_typical = [&](std::string_view line) { return contains(line, form.needs); };
    if (std::ranges::all_of(timed, fits) && std::ranges::any_of(timed, is_typical)) {
      return std::make_unique<TextExportReader>(form);
    }
  }
  return nullptr;
}

}  // namespace rdmatop::triage
