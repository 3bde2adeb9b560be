#include "triage/reading/plain_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "core/text.hpp"
#include "triage/decoding/line_cleaner.hpp"
#include "triage/messages/export_stamp.hpp"
#include "triage/reading/export_reader.hpp"
#include "triage/reading/line_order.hpp"
#include "triage/reading/wrapped_lines.hpp"

namespace rdmatop::triage {
namespace {

constexpr std::size_t kDecidingBytes = std::size_t{32} << 10;
constexpr std::size_t kMaxBytesSorted = std::size_t{128} << 20;
constexpr std::size_t kMaxBytesExamined = std::size_t{8} << 20;

Error too_large_to_sort(std::string_view what, std::string_view remedy) {
  return {fmt::format("{} and is larger than {} MiB; {}", what, kMaxBytesSorted >> 20, remedy)};
}

Error too_large_to_reverse() {
  return too_large_to_sort("it has the newest line first", "export it with the oldest first, or a shorter time");
}

/// A stream whose next bytes can be looked at and replaced.
class ReadAhead final : public ByteStream {
 public:
  explicit ReadAhead(ByteStreamPtr rest) : rest_(std::move(rest)) {}

  /// At least `size` bytes, unless the stream ends first.
  std::string_view ahead(std::size_t size) {
    while (rest_ && bytes_.size() - taken_ < size) {
      bytes_.erase(0, std::exchange(taken_, 0));
      const std::size_t filled = bytes_.size();
      bytes_.resize(filled + kDecidingBytes);
      const Result<std::size_t> got = rest_->read(bytes_.data() + filled, kDecidingBytes);
      bytes_.resize(filled + (got ? *got : 0));
      if (!got) error = got.error();
      if (!got || *got == 0) rest_.reset();
    }
    return std::string_view(bytes_).substr(taken_);
  }

  /// With its line end, and cut once it is too long to be of use. It lasts until the next call.
  std::string_view next_line() {
    std::string_view text = ahead(1);
    std::size_t end = text.find('\n');
    while (end == std::string_view::npos && rest_ && text.size() <= kMaxBytesSorted) {
      const std::size_t searched = text.size();
      text = ahead(searched + 1);
      end = text.find('\n', searched);
    }
    text = text.substr(0, end == std::string_view::npos ? end : end + 1);
    taken_ += text.size();
    return text;
  }

  void replace(std::size_t size, std::string_view text) { bytes_.replace(taken_, size, text); }

  Result<std::size_t> read(char* into, std::size_t size) override {
    if (taken_ < bytes_.size()) {
      const std::size_t copied = bytes_.copy(into, size, taken_);
      taken_ += copied;
      return copied;
    }
    if (error) return *error;
    return rest_ ? rest_->read(into, size) : std::size_t{0};
  }

  std::optional<Error> error;

 private:
  ByteStreamPtr rest_;
  std::string bytes_;
  std::size_t taken_ = 0;
};

/// A stream that is made a piece at a time.
class StampedStream : public ByteStream {
 public:
  Result<std::size_t> read(char* into, std::size_t size) final {
    if (given_ == piece_.size()) {
      piece_.clear();
      given_ = 0;
      while (piece_.size() < kDecidingBytes && append_next(piece_)) {
      }
      if (piece_.empty() && error_) return *error_;
    }
    const std::size_t copied = piece_.copy(into, size, given_);
    given_ += copied;
    return copied;
  }

 protected:
  /// False at the end.
  virtual bool append_next(std::string& out) = 0;

  std::optional<Error> error_;

 private:
  std::string piece_;
  std::size_t given_ = 0;
};

/// An export with the oldest line first may have any size: it is sorted a part at a time.
class SortedExport final : public StampedStream {
 public:
  SortedExport(std::unique_ptr<ReadAhead> input, std::unique_ptr<ExportReader> reader)
      : input_(std::move(input)), reader_(std::move(reader)) {}

 private:
  bool append_next(std::string& out) override {
    if (entries_.size() == 0 && input_) read_part();
    if (entries_.size() == 0) return false;
    entries_.take_first(out);
    return true;
  }

  void refuse(Error error) {
    error_ = std::move(error);
    entries_ = {};
    input_.reset();
  }

  void read_part() {
    while (entries_.bytes() <= kMaxBytesSorted) {
      std::string_view line = input_->next_line();
      if (line.empty()) {
        const Status finished = reader_->finish(entries_);
        error_ = input_->error || finished ? input_->error : finished.error();
        input_.reset();
        break;
      }
      if (reader_->waiting_bytes() + line.size() > kMaxBytesSorted) {
        return refuse(too_large_to_sort("it is one JSON document or one row", "export a shorter time"));
      }
      reader_->add_line(without_bom(take_line(line)), ++lines_, entries_);
    }
    if (entries_.sort() && input_) refuse(too_large_to_reverse());
  }

  std::unique_ptr<ReadAhead> input_;
  std::unique_ptr<ExportReader> reader_;
  ExportEntries entries_;
  std::uint32_t lines_ = 0;
};

class ReversedLog final : public StampedStream {
 public:
  explicit ReversedLog(std::unique_ptr<ReadAhead> input)
      : input_(std::move(input)), rest_(input_->ahead(kMaxBytesSorted + 1)) {
    error_ = input_->error;
    if (rest_.size() > kMaxBytesSorted) {
      error_ = too_large_to_reverse();
      rest_ = {};
    }
    line_ = static_cast<std::uint32_t>(std::ranges::count(rest_, '\n')) + (rest_.ends_with('\n') ? 0 : 1);
  }

 private:
  bool append_next(std::string& out) override {
    if (rest_.empty()) return false;
    if (rest_.ends_with('\n')) rest_.remove_suffix(1);
    const std::size_t start = start_after(rest_, '\n');
    append_stamp({.source_line = line_--}, out);
    out.append(rest_.substr(start)).append("\n");
    rest_ = rest_.substr(0, start);
    return true;
  }

  std::unique_ptr<ReadAhead> input_;
  std::string_view rest_;
  std::uint32_t line_ = 0;
};

}  // namespace

ByteStreamPtr as_plain_log(ByteStreamPtr text) {
  if (!text) return text;
  auto input = std::make_unique<ReadAhead>(std::move(text));
  // Spreadsheets on macOS may end lines with CR alone.
  if (const std::string_view start = input->ahead(kDecidingBytes); !contains(start, "\n") && contains(start, "\r")) {
    std::string lines(input->ahead(kMaxBytesExamined));
    if (!contains(lines, "\n")) std::ranges::replace(lines, '\r', '\n');
    input->replace(lines.size(), lines);
  }
  const std::string_view head = without_bom(input->ahead(kDecidingBytes).substr(0, kDecidingBytes));
  for (const auto reader_for : {json_export_reader, text_export_reader, csv_export_reader}) {
    if (auto reader = reader_for(head)) return std::make_unique<SortedExport>(std::move(input), std::move(reader));
  }
  if (const std::optional<Wrapping> wrapping = find_wrapping(head)) {
    const std::string_view wrapped = input->ahead(kMaxBytesExamined);
    input->replace(wrapped.size(), join_wrapped_lines(without_bom(wrapped), *wrapping));
  } else if (is_newest_first(head) && is_newest_first(input->ahead(kMaxBytesExamined))) {
    return std::make_unique<ReversedLog>(std::move(input));
  }
  return input;
}

}  // namespace rdmatop::triage
