#include "triage/hangs/pickle.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace rdmatop::triage {
namespace {

/// A dump refers to each stack frame with 2 bytes, and so is some hundred times larger when written out.
constexpr std::uint64_t kMaxPickleExpansion = 2000;
constexpr std::uint64_t kMaxExpandedBytes = std::uint64_t{2} << 30;

/// Named as in Python's pickletools.
enum class Opcode : unsigned char {
  Mark = '(',
  EmptyTuple = ')',
  Stop = '.',
  Pop = '0',
  PopMark = '1',
  BinBytes = 'B',
  ShortBinBytes = 'C',
  BinFloat = 'G',
  BinInt = 'J',
  BinInt1 = 'K',
  BinInt2 = 'M',
  None = 'N',
  BinString = 'T',
  ShortBinString = 'U',
  BinUnicode = 'X',
  EmptyList = ']',
  Append = 'a',
  Appends = 'e',
  BinGet = 'h',
  LongBinGet = 'j',
  BinPut = 'q',
  LongBinPut = 'r',
  SetItem = 's',
  Tuple = 't',
  SetItems = 'u',
  EmptyDict = '}',
  Proto = 0x80,
  Tuple1 = 0x85,
  Tuple2 = 0x86,
  Tuple3 = 0x87,
  NewTrue = 0x88,
  NewFalse = 0x89,
  Long1 = 0x8a,
  Long4 = 0x8b,
  ShortBinUnicode = 0x8c,
  BinUnicode8 = 0x8d,
  BinBytes8 = 0x8e,
  EmptySet = 0x8f,
  AddItems = 0x90,
  FrozenSet = 0x91,
  Memoize = 0x94,
  Frame = 0x95,
};

constexpr std::pair<unsigned char, std::string_view> kRefusedOpcodes[] = {
    {'c', "GLOBAL"},    {0x93, "STACK_GLOBAL"}, {'R', "REDUCE"},       {'b', "BUILD"},
    {'i', "INST"},      {'o', "OBJ"},           {0x81, "NEWOBJ"},      {0x92, "NEWOBJ_EX"},
    {0x82, "EXT1"},     {0x83, "EXT2"},         {0x84, "EXT4"},        {'P', "PERSID"},
    {'Q', "BINPERSID"}, {0x96, "BYTEARRAY8"},   {0x97, "NEXT_BUFFER"}, {0x98, "READONLY_BUFFER"},
    {'2', "DUP"},       {'F', "FLOAT"},         {'I', "INT"},          {'L', "LONG"},
    {'S', "STRING"},    {'V', "UNICODE"},       {'d', "DICT"},         {'l', "LIST"},
    {'g', "GET"},       {'p', "PUT"},
};

class Unpickler {
  using Kind = PlainData::Kind;
  using Value = PlainData::Value;

 public:
  explicit Unpickler(std::string_view bytes) : bytes_(bytes) {}

  Result<PlainData> run() && {
    while (!error_) {
      opcode_at_ = at_;
      const auto opcode = static_cast<Opcode>(take_number(1));
      if (error_ || opcode == Opcode::Stop) break;
      if (!read_scalar(opcode) && !read_structure(opcode)) refuse(opcode);
    }
    if (!error_ && (stack_.size() != 1 || !marks_.empty())) damaged();
    if (error_) return *error_;
    data_.root = stack_.front();
    extents_.resize(data_.containers());
    TRY(measure(data_.root, 0));
    return std::move(data_);
  }

 private:
  bool read_scalar(Opcode opcode) {
    switch (opcode) {
      case Opcode::None: push({}); break;
      case Opcode::NewTrue: push({Kind::Integer, 0, 1}); break;
      case Opcode::NewFalse: push({Kind::Integer, 0, 0}); break;
      case Opcode::BinInt1: push({Kind::Integer, 0, static_cast<std::int64_t>(take_number(1))}); break;
      case Opcode::BinInt2: push({Kind::Integer, 0, static_cast<std::int64_t>(take_number(2))}); break;
      case Opcode::BinInt: push_signed(4); break;
      case Opcode::Long1: push_signed(take_number(1)); break;
      case Opcode::Long4: push_signed(take_number(4)); break;
      case Opcode::BinFloat:
        take(8);
        push({});
        break;
      case Opcode::ShortBinUnicode:
      case Opcode::ShortBinString:
      case Opcode::ShortBinBytes: push(data_.add_text(take(take_number(1)))); break;
      case Opcode::BinUnicode:
      case Opcode::BinString:
      case Opcode::BinBytes: push(data_.add_text(take(take_number(4)))); break;
      case Opcode::BinUnicode8:
      case Opcode::BinBytes8: push(data_.add_text(take(take_number(8)))); break;
      default: return false;
    }
    return true;
  }

  bool read_structure(Opcode opcode) {
    switch (opcode) {
      case Opcode::Proto: take(1); break;
      case Opcode::Frame: take(8); break;
      case Opcode::Mark:
        marks_.push_back(stack_.size());
        if (marks_.size() > kMaxPlainDepth) fail(nested_too_deeply());
        break;
      case Opcode::Pop: stack_.resize(last(1)); break;
      case Opcode::PopMark: stack_.resize(pop_mark()); break;
      case Opcode::EmptyDict: push(data_.add_container(Kind::Dictionary)); break;
      case Opcode::EmptyList:
      case Opcode::EmptySet:
      case Opcode::EmptyTuple: push(data_.add_container(Kind::List)); break;
      case Opcode::Tuple1: make_list(last(1)); break;
      case Opcode::Tuple2: make_list(last(2)); break;
      case Opcode::Tuple3: make_list(last(3)); break;
      case Opcode::Tuple:
      case Opcode::FrozenSet: make_list(pop_mark()); break;
      case Opcode::Append: extend(Kind::List, last(1)); break;
      case Opcode::Appends:
      case Opcode::AddItems: extend(Kind::List, pop_mark()); break;
      case Opcode::SetItem: extend(Kind::Dictionary, last(2)); break;
      case Opcode::SetItems: extend(Kind::Dictionary, pop_mark()); break;
      case Opcode::BinPut: remember(take_number(1)); break;
      case Opcode::LongBinPut: remember(take_number(4)); break;
      case Opcode::Memoize: remember(memo_.size()); break;
      case Opcode::BinGet: recall(take_number(1)); break;
      case Opcode::LongBinGet: recall(take_number(4)); break;
      default: return false;
    }
    return true;
  }

  void fail(Error error) {
    if (!error_) error_ = std::move(error);
  }

  void damaged() { fail({fmt::format("the pickle is damaged at byte {}", opcode_at_)}); }

  void refuse(Opcode opcode) {
    for (const auto& [code, name] : kRefusedOpcodes) {
      if (static_cast<Opcode>(code) == opcode)
        fail({fmt::format("the pickle has opcode {} at byte {}, and only plain data is read", name, opcode_at_)});
    }
    damaged();
  }

  std::string_view take(std::uint64_t count) {
    if (count > bytes_.size() - at_) {
      fail({fmt::format("the pickle is cut short after {} bytes", bytes_.size())});
      return {};
    }
    at_ += count;
    return bytes_.substr(at_ - count, count);
  }

  /// Little-endian, of at most 8 bytes.
  std::uint64_t take_number(std::size_t count) {
    std::uint64_t number = 0;
    unsigned shift = 0;
    for (const char byte : take(count)) {
      number |= std::uint64_t{static_cast<unsigned char>(byte)} << shift;
      shift += 8;
    }
    return number;
  }

  void push_signed(std::uint64_t count) {
    if (count > 8) {
      take(count);
      return push({});
    }
    const std::uint64_t sign = count == 0 ? 0 : std::uint64_t{1} << (count * 8 - 1);
    push({Kind::Integer, 0, static_cast<std::int64_t>((take_number(count) ^ sign) - sign)});
  }

  void push(Value value) {
    stack_.push_back(value);
    if (++values_ > kMaxPlainValues) fail(too_many_values());
  }

  /// Values below the last mark are out of reach.
  std::size_t floor() const { return marks_.empty() ? 0 : marks_.back(); }

  /// Where the last `count` values start.
  std::size_t last(std::size_t count) {
    if (stack_.size() >= floor() + count) return stack_.size() - count;
    damaged();
    return stack_.size();
  }

  std::size_t pop_mark() {
    if (marks_.empty()) {
      damaged();
      return stack_.size();
    }
    const std::size_t mark = marks_.back();
    marks_.pop_back();
    return mark;
  }

  void make_list(std::size_t from) {
    const Value list = data_.add_container(Kind::List);
    data_.append(list, std::span(stack_).subspan(from));
    stack_.resize(from);
    push(list);
  }

  void extend(Kind kind, std::size_t from) {
    const bool odd_pairs = kind == Kind::Dictionary && (stack_.size() - from) % 2 != 0;
    if (from <= floor() || stack_[from - 1].kind != kind || odd_pairs) return damaged();
    data_.append(stack_[from - 1], std::span(stack_).subspan(from));
    stack_.resize(from);
  }

  void remember(std::uint64_t index) {
    // Writers number what they remember from 0 or 1, so the memo needs no more room than the values do.
    if (stack_.size() == floor() || index > values_) return damaged();
    if (index >= memo_.size()) memo_.resize(index + 1);
    memo_[index] = stack_.back();
  }

  void recall(std::uint64_t index) {
    if (index >= memo_.size() || !memo_[index]) return damaged();
    push(*memo_[index]);
  }

  /// Of a value with every reference written out.
  struct Extent {
    std::uint64_t bytes = 0;
    std::size_t depth = 0;
  };

  /// A list that contains itself is refused as too deep.
  Result<Extent> measure(Value value, std::size_t depth) {
    if (!value.has_items()) return Extent{sizeof value + value.size, 0};
    Extent& known = extents_[value.number];
    if (depth + std::max<std::size_t>(known.depth, 1) > kMaxPlainDepth) return nested_too_deeply();
    if (known.depth != 0) return known;
    Extent extent{sizeof value, 1};
    for (const Value item : data_.items(value)) {
      const Extent inner = TRY(measure(item, depth + 1));
      extent = {extent.bytes + inner.bytes, std::max(extent.depth, inner.depth + 1)};
      if (extent.bytes > std::min(kMaxExpandedBytes, bytes_.size() * kMaxPickleExpansion))
        return Error{
            fmt::format("the pickle's references expand it over {} times, or past 2 GiB", kMaxPickleExpansion)};
    }
    known = extent;
    return extent;
  }

  std::string_view bytes_;
  std::size_t at_ = 0, opcode_at_ = 0, values_ = 0;
  PlainData data_;
  std::vector<Value> stack_;
  std::vector<std::size_t> marks_;
  std::vector<std::optional<Value>> memo_;
  std::vector<Extent> extents_;
  std::optional<Error> error_;
};

}  // namespace

bool is_pickle(std::string_view head) { return head.size() > 2 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5; }

Result<PlainData> read_pickle(std::string_view bytes) {
  if (!is_pickle(bytes)) return Error{"it is no pickle of protocol 2 to 5"};
  return Unpickler(bytes).run();
}

}  // namespace rdmatop::triage
