#include "collector/recording/differences.hpp"

#include <algorithm>
#include <utility>

namespace rdmatop::collector {
namespace {

/// Bounds what one damaged byte loses, and what a seek decodes.
constexpr std::size_t kSamplesAfterFirstLine = 300;

void add_varint(std::string& bytes, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  bytes += static_cast<char>(value);
}

Result<std::uint64_t> take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  return Error{"its differences are cut short"};
}

// Differences are modulo 2^64. Zigzag coding keeps a small fall short.
std::uint64_t to_zigzag(std::uint64_t difference) { return difference << 1 ^ (0 - (difference >> 63)); }
std::uint64_t from_zigzag(std::uint64_t coded) { return coded >> 1 ^ (0 - (coded & 1)); }

struct CodedDifferences {
  std::string bytes;
  bool only_times = true;
};

/// In three parts, since the first is mostly that of the sample before, and the second mostly zeros.
CodedDifferences code_differences(const std::vector<std::uint64_t>& before, const SampleNumbers& now) {
  std::string places, times, others;
  std::uint64_t count = 0, last_step = 0;
  for (std::size_t i = 0, next = 0; i < before.size(); ++i) {
    if (now.values[i] == before[i]) continue;
    ++count;
    add_varint(places, (i - std::exchange(next, i + 1)) << 1 | (now.is_time[i] ? 1 : 0));
    if (now.is_time[i]) {
      const std::uint64_t step = now.values[i] / kHistoryTimeUnit - before[i] / kHistoryTimeUnit;
      add_varint(times, to_zigzag(step - std::exchange(last_step, step)));
    } else {
      add_varint(others, to_zigzag(now.values[i] - before[i]));
    }
  }
  CodedDifferences coded{.only_times = others.empty()};
  add_varint(coded.bytes, count);
  coded.bytes.append(places).append(times).append(others);
  return coded;
}

}  // namespace

Record DifferenceEncoder::encode(const Snapshot& snapshot, const std::vector<QpListReference>& qp_lists) {
  const SampleNumbers before = std::exchange(numbers_, numbers_of(snapshot, qp_lists));
  const bool first = samples_++ % kSamplesAfterFirstLine == 0;
  if (first) line_ = differences_ = "";
  Record record{.time = snapshot.wall_time};
  if (first || numbers_.rest != before.rest) {
    std::string line = with_numbers(sample_line(snapshot, qp_lists), numbers_.values);
    record.kind = first ? RecordKind::FirstLine : RecordKind::NextLine;
    record.frame = compress_frame(line, line_);
    line_ = std::move(line);
  } else {
    CodedDifferences coded = code_differences(before.values, numbers_);
    record.kind = coded.only_times ? RecordKind::Times : RecordKind::Differences;
    record.frame = compress_frame(coded.bytes, differences_);
    differences_ = std::move(coded.bytes);
  }
  return record;
}

Status DifferenceDecoder::apply_differences() {
  std::string_view bytes = differences_;
  std::vector<std::size_t> times, others;
  std::size_t next = 0;
  for (std::uint64_t left = TRY(take_varint(bytes)); left > 0; --left) {
    const std::uint64_t place = TRY(take_varint(bytes));
    if (place >> 1 >= values_.size() - next) return Error{"its differences do not fit the sample before it"};
    next += place >> 1;
    ((place & 1) != 0 ? times : others).push_back(next++);
  }
  std::uint64_t step = 0;
  for (const std::size_t i : times) {
    step += from_zigzag(TRY(take_varint(bytes)));
    values_[i] += step * kHistoryTimeUnit;
  }
  for (const std::size_t i : others) values_[i] += from_zigzag(TRY(take_varint(bytes)));
  return {};
}

Status DifferenceDecoder::advance(const Record& record) {
  if (record.kind == RecordKind::FirstLine) line_ = differences_ = "";
  if (record.kind == RecordKind::FirstLine || record.kind == RecordKind::NextLine) {
    line_ = TRY(decompress_frame(record.frame, line_));
    reused_.reset();
    reuse_was_tried_ = false;
    at_line_ = true;
    return {};
  }
  if (std::exchange(at_line_, false)) values_ = numbers_in(line_);
  differences_ = TRY(decompress_frame(record.frame, differences_));
  return apply_differences();
}

Result<DecodedSample> DifferenceDecoder::sample(std::set<std::string>& unknown_names) {
  if (at_line_) return parse_sample(line_, unknown_names);
  if (!std::exchange(reuse_was_tried_, true)) {
    reused_ = parse_sample(line_, unknown_names).optional();
    // The line of another release may have other keys, or another order.
    if (reused_ && sample_line(reused_->snapshot, reused_->qp_lists) != line_) reused_.reset();
  }
  if (!reused_) return parse_sample(with_numbers(line_, values_), unknown_names);
  if (!set_numbers(reused_->snapshot, values_)) return Error{"a number is out of range"};
  DecodedSample sample = *reused_;
  restore_invariants(sample.snapshot);
  return sample;
}

}  // namespace rdmatop::collector
