#include "triage/hangs/plain_json.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <streambuf>

namespace rdmatop::triage {
namespace {

/// Tells how far the parser has read.
class TextBuffer final : public std::streambuf {
 public:
  explicit TextBuffer(std::string_view text) {
    char* start = const_cast<char*>(text.data());  // A buffer for input never writes.
    setg(start, start, start + text.size());
  }

  std::size_t taken() const { return static_cast<std::size_t>(gptr() - eback()); }
};

class PlainBuilder final : public nlohmann::json_sax<nlohmann::json> {
  using Kind = PlainData::Kind;

 public:
  explicit PlainBuilder(std::size_t size) : size_(size) {}

  bool null() override { return add({}); }
  bool boolean(bool value) override { return number_integer(value ? 1 : 0); }
  bool number_integer(std::int64_t value) override { return add({Kind::Integer, 0, value}); }
  bool number_unsigned(std::uint64_t value) override {
    return value > INT64_MAX ? null() : number_integer(static_cast<std::int64_t>(value));
  }
  bool number_float(double, const std::string&) override { return null(); }
  bool string(std::string& text) override { return add(data.add_text(text)); }
  bool binary(binary_t&) override { return null(); }
  bool key(std::string& text) override { return string(text); }
  bool start_object(std::size_t) override { return open(Kind::Dictionary); }
  bool start_array(std::size_t) override { return open(Kind::List); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    const std::size_t from = starts_.back();
    starts_.pop_back();
    data.append(pending_[from - 1], std::span(pending_).subspan(from));
    pending_.resize(from);
    if (starts_.empty()) data.root = pending_.back();
    return true;
  }
  bool parse_error(std::size_t position, const std::string&, const nlohmann::json::exception&) override {
    error = {position > size_ ? "the JSON is cut short" : fmt::format("the JSON is damaged at byte {}", position)};
    return false;
  }

  PlainData data;
  Error error;

 private:
  bool add(PlainData::Value value) {
    pending_.push_back(value);
    if (++values_ <= kMaxPlainValues) return true;
    error = too_many_values();
    return false;
  }

  bool open(Kind kind) {
    if (starts_.size() == kMaxPlainDepth) {
      error = nested_too_deeply();
      return false;
    }
    starts_.push_back(pending_.size() + 1);
    return add(data.add_container(kind));
  }

  std::size_t size_;
  std::size_t values_ = 0;
  std::vector<PlainData::Value> pending_;
  std::vector<std::size_t> starts_;
};

}  // namespace

Result<PlainData> take_json(std::string_view& text) {
  TextBuffer buffer(text);
  std::istream stream(&buffer);
  PlainBuilder builder(text.size());
  const bool parsed = nlohmann::json::sax_parse(stream, &builder, nlohmann::json::input_format_t::json, false);
  text.remove_prefix(buffer.taken());
  if (!parsed) return builder.error;
  return std::move(builder.data);
}

}  // namespace rdmatop::triage
