#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <istream>
#include <nlohmann/json.hpp>
#include <streambuf>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "triage/reading/export_reader.hpp"
#include "triage/reading/line_order.hpp"

namespace rdmatop::triage {
namespace {

/// Gives a text to the JSON parser, and knows how far the parser is.
class JsonSource final : public std::streambuf {
 public:
  JsonSource(std::string& text, std::uint32_t first_line) : counted_(text.data()), line_(first_line) {
    setg(text.data(), text.data(), text.data() + text.size());
  }

  std::string_view rest() const { return {gptr(), egptr()}; }
  std::uint32_t line() {
    line_ += static_cast<std::uint32_t>(std::count(counted_, gptr(), '\n'));
    counted_ = gptr();
    return line_;
  }

 private:
  char* counted_;
  std::uint32_t line_;
};

/// An entry is an object with a message, Loki's pair of a time and a line, or Logs Insights' list of fields.
/// Without `entries`, it only gathers the fields of one object.
class JsonEntryFinder {
 public:
  JsonEntryFinder(JsonSource& source, ExportEntries* entries) : source_(source), entries_(entries) {}

  /// False at damage.
  bool read_value() {
    std::istream input(&source_);
    const bool whole = nlohmann::json::sax_parse(input, this, nlohmann::json::input_format_t::json, false);
    for (; !open_.empty(); open_.pop_back()) {
      if (entries_ != nullptr) entries_->set_origin(open_.back().first_entry, open_.back().fields);
    }
    return whole;
  }

  static bool null() { return true; }
  static bool boolean(bool /*value*/) { return true; }
  static bool binary(nlohmann::json::binary_t& /*value*/) { return true; }
  static bool number_integer(std::int64_t /*value*/) { return true; }
  bool number_float(double /*value*/, const std::string& text) { return string(text); }
  bool number_unsigned(std::uint64_t value) {
    // journalctl writes a message that has control characters as its bytes.
    if (open_.empty() || !open_.back().is_array || value > UINT8_MAX) return string(std::to_string(value));
    open_.back().value += static_cast<char>(value);
    return true;
  }
  bool string(const std::string& text) {
    if (open_.empty()) return true;
    Container& top = open_.back();
    if (!top.is_array) {
      if (top.key == "field") top.field = text;
      if (top.key == "value") top.value = text;
      set(top, top.key, text);
    } else if (top.is_pair && top.items < 2) {
      set(top, top.items++ == 0 ? "tsNs" : "line", text);
    }
    return true;
  }
  bool key(const std::string& name) {
    open_.back().key = name;
    return true;
  }
  bool start_object(std::size_t /*size*/) { return open(false); }
  bool start_array(std::size_t /*size*/) { return open(true); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  static bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const std::exception& /*error*/) {
    return false;
  }

  EntryFields outermost;
  std::string_view after_last_entry = {};

 private:
  struct Container {
    bool is_array = false, is_pair = false;
    std::size_t items = 0, first_entry = 0;
    std::uint32_t line = 0;
    std::string key, field, value;
    EntryFields fields;
  };

  void set(Container& container, std::string_view name, std::string_view text) {
    const bool had_message = container.fields.has(EntryFields::Message);
    container.fields.set(name, text);
    if (!had_message && container.fields.has(EntryFields::Message)) container.line = source_.line();
  }

  bool open(bool is_array) {
    constexpr std::size_t kDeepest = 64;
    const std::size_t depth = open_.size();
    const bool is_pair = is_array && depth >= 2 && open_[depth - 1].is_array && open_[depth - 2].key == "values";
    open_.push_back({.is_array = is_array,
                     .is_pair = is_pair,
                     .first_entry = entries_ != nullptr ? entries_->size() : 0,
                     .line = source_.line()});
    return depth < kDeepest;
  }

  bool close() {
    Container done = std::move(open_.back());
    open_.pop_back();
    Container* parent = open_.empty() ? nullptr : &open_.back();
    if (entries_ != nullptr) entries_->set_origin(done.first_entry, done.fields);
    if (parent != nullptr && (done.is_array ? !done.value.empty() : !done.field.empty())) {
      set(*parent, done.is_array ? parent->key : done.field, done.value);
    }
    if (parent != nullptr && (!parent->is_array || parent->is_pair)) {
      parent->fields.add_inner(std::move(done.fields));
    } else if (entries_ == nullptr) {
      outermost = std::move(done.fields);
    } else if (done.fields.has(EntryFields::Message) && entries_->size() == done.first_entry) {
      unwrap_json_message(done.fields);
      entries_->add(done.fields, done.line);
      after_last_entry = source_.rest();
    }
    return true;
  }

  JsonSource& source_;
  ExportEntries* entries_;
  std::vector<Container> open_;
};

/// What people put before a pasted export: a code fence, a comment or the command.
bool is_remark(std::string_view line) {
  return trim(line).empty() || line.starts_with("```") || line.starts_with("//") || line.starts_with('#') ||
         line.starts_with("$ ") || line.starts_with("-- ");
}

/// Gathers the lines of each outermost value, so that damage in one does not hide the next.
class JsonExportReader final : public ExportReader {
 public:
  void add_line(std::string_view line, std::uint32_t number, ExportEntries& entries) override {
    if (line.starts_with('{') && !contains(",[:", std::string_view(&last_, 1))) read_waiting(entries);
    if (waiting_.empty() && is_remark(line)) return entries.add_plain(line, number);
    if (waiting_.empty()) first_line_ = number;
    waiting_.append(line).append("\n");
    if (const std::string_view text = trim(line); !text.empty()) last_ = text.back();
  }

  Status finish(ExportEntries& entries) override {
    read_waiting(entries);
    if (damaged_line_ == 0) return {};
    return Error{fmt::format("its JSON is cut short or damaged at line {}", damaged_line_)};
  }

  std::size_t waiting_bytes() const override { return waiting_.size(); }

 private:
  void read_waiting(ExportEntries& entries) {
    std::string text = std::exchange(waiting_, {});
    JsonSource source(text, first_line_);
    JsonEntryFinder finder(source, &entries);
    const std::size_t first = entries.size();
    for (std::string_view rest = trim(text); !rest.empty(); rest = trim(source.rest())) {
      finder.after_last_entry = rest;
      const bool is_json = rest.starts_with('{') || rest.starts_with('[');
      if (is_json && finder.read_value()) continue;
      // The rest is read as ordinary text, in which messages are still found.
      rest = finder.after_last_entry;
      auto number = first_line_ + static_cast<std::uint32_t>(std::ranges::count(
                                      std::string_view(text).substr(0, rest.data() - text.data()), '\n'));
      if (is_json && damaged_line_ == 0) damaged_line_ = number;
      for (const std::size_t before = entries.size(); !rest.empty(); ++number) {
        const std::string_view line = take_line(rest);
        entries.size() == before ? entries.add_plain(line, number) : entries.continue_last(line);
      }
      break;
    }
    if (entries.size() == first && !text.empty()) entries.add_plain(text, first_line_);
    if (entries.size() > first + 1 && !contains(trim(text), "\n")) entries.cite_by_number(first);
  }

  std::string waiting_;
  char last_ = '}';
  std::uint32_t first_line_ = 0, damaged_line_ = 0;
};

}  // namespace

std::unique_ptr<ExportReader> json_export_reader(std::string_view head) {
  constexpr std::size_t kReach = 16 << 10;
  head = head.substr(0, kReach);
  for (std::string_view rest = head; !rest.empty() && is_remark(take_line(rest));) head = rest;
  head = trim(head);
  if (!head.starts_with('{') && !head.starts_with('[')) return nullptr;
  // Docker's and programs' own JSON lines have none of these keys, and are read faster as they are.
  static const RE2 form(
      R"re((?s)^(?:\[\s*)*\{\s*(?:".*)?"(?:__REALTIME_TIMESTAMP|__CURSOR|@message|logStreamName|ingestionTime)"\s*:)re"
      R"re(|^(?:\[\s*)*\{\s*(?:".*)?"(?:resultType"\s*:\s*"streams"|field"\s*:\s*"@\w+"|line"\s*:\s*"\d*[^\d"]))re"
      R"re(|^(?:\[|\{\s*"(?:events|streams)"\s*:\s*\[)\s*\{.*"(?:message|MESSAGE|line|log|values)"\s*:)re"
      R"re(|^\{\s*"(?:labels|stream)"\s*:\s*\{.*"(?:line|values)"\s*:)re",
      RE2::Latin1);
  const std::string_view inside = trim(head.substr(1));
  if (inside.empty() || !contains("\"{[", inside.substr(0, 1))) return nullptr;
  // Of a file that has a value on each line, the first decides, since other lines may be plain text.
  std::string_view rest = head;
  if (const std::string_view first = take_line(rest); first.ends_with('}')) head = first;
  return RE2::PartialMatch({head.data(), head.size()}, form) ? std::make_unique<JsonExportReader>() : nullptr;
}

void unwrap_json_message(EntryFields& fields) {
  if (!fields[EntryFields::Message].starts_with("{\"")) return;
  std::string text = fields[EntryFields::Message];
  JsonSource source(text, 0);
  JsonEntryFinder finder(source, nullptr);
  if (!finder.read_value()) return;
  // A program's own JSON may hold the error under any key, so only a collector's "log" replaces the message.
  EntryFields outer;
  if (contains(text, "\"log\":") && finder.outermost.has(EntryFields::Message)) {
    outer.set("log", finder.outermost[EntryFields::Message]);
  }
  if (fields.has(EntryFields::Time)) outer.set(fields.time_is_utc() ? "@timestamp" : "time", fields[EntryFields::Time]);
  outer.add_inner(std::move(fields));
  outer.add_inner(std::move(finder.outermost));
  fields = std::move(outer);
}

}  // namespace rdmatop::triage
