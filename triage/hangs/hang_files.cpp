#include "triage/hangs/hang_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "core/units.hpp"
#include "triage/hangs/pickle.hpp"
#include "triage/hangs/plain_json.hpp"
#include "triage/hangs/ras_output.hpp"

namespace rdmatop::triage {
namespace {

constexpr std::string_view kOtherPickle = "it is a Python pickle, but not a flight-recorder dump";

/// Whichever key a dump starts with, one of these follows soon. `key_end` tells a key from a mention of it.
bool has_dump_keys(std::string_view head, std::string_view key_end = "") {
  const auto has = [&](std::string_view key) { return contains(head, std::string(key).append(key_end)); };
  constexpr std::string_view kKeys[] = {"pg_config", "pg_status", "profiling_name", "collective_seq_id",
                                        "nccl_comm_state"};
  return std::ranges::any_of(kKeys, has) || (has("entries") && has("frames") && has("filename"));
}

bool is_json_dump(std::string_view head) {
  constexpr std::string_view kFirstKeys[] = {"\"version\"",         "\"entries\"",         "\"pg_config\"",
                                             "\"pg_status\"",       "\"nccl_comm_state\"", "\"nccl_version\"",
                                             "\"comm_lib_version\""};
  head = trim(without_bom(head));
  if (!head.starts_with('{')) return false;
  head = trim(head.substr(1));
  return std::ranges::any_of(kFirstKeys, [&](std::string_view key) { return head.starts_with(key); }) &&
         has_dump_keys(head, "\":");
}

/// Reads a stream into memory, up to the limit, and can then give it again from the start.
class BufferedFile final : public ByteStream {
 public:
  explicit BufferedFile(ByteStreamPtr stream) : rest_(std::move(stream)) {
    std::array<char, 64 << 10> piece;
    while (rest_ && !too_large_) {
      const Result<std::size_t> got = rest_->read(piece.data(), piece.size());
      if (!got) error_ = got.error();
      if (!got || *got == 0) {
        rest_.reset();
      } else if (bytes_.size() + *got > kMaxHangFileBytes) {
        beyond_.assign(piece.data(), *got);
        too_large_ = true;
      } else {
        bytes_.append(piece.data(), *got);
      }
    }
  }

  std::string_view bytes() const { return bytes_; }
  /// Why bytes() is not the whole file.
  std::optional<Error> problem() const {
    return too_large_ ? Error{fmt::format("it is larger than {}", format_bytes(kMaxHangFileBytes))} : error_;
  }

  Result<std::size_t> read(char* into, std::size_t size) override {
    if (given_ == bytes_.size() && !beyond_.empty()) {
      bytes_ = std::exchange(beyond_, {});
      given_ = 0;
    }
    if (given_ < bytes_.size()) {
      const std::size_t copied = bytes_.copy(into, size, given_);
      given_ += copied;
      return copied;
    }
    if (error_) return *error_;
    return rest_ ? rest_->read(into, size) : std::size_t{0};
  }

 private:
  ByteStreamPtr rest_;
  std::string bytes_, beyond_;
  std::size_t given_ = 0;
  bool too_large_ = false;
  std::optional<Error> error_;
};

void set_problem(LogInput& input, InputState state, std::string_view problem) {
  input.state = state;
  input.problem = problem;
}

}  // namespace

ByteStreamPtr HangFiles::read(ByteStreamPtr stream, const LogFile& file, LogInput& input) {
  auto peeked = std::make_unique<PeekableStream>(std::move(stream));
  const std::string_view head = peeked->head();
  if (is_pickle(head) && !has_dump_keys(head)) {
    set_problem(input, InputState::Binary, kOtherPickle);
    return nullptr;
  }
  const bool dump = is_pickle(head) || is_json_dump(head);
  if (!dump && !is_ras_output(head)) return peeked;

  auto buffered = std::make_unique<BufferedFile>(std::move(peeked));
  const std::optional<Error> problem = buffered->problem();
  input.state = InputState::Read;
  input.relevant = true;
  if (dump && problem) {
    set_problem(input, InputState::Unreadable, problem->message);
  } else if (dump ? !read_dump(buffered->bytes(), file, input) : !read_ras(buffered->bytes(), file, input)) {
    return buffered;
  } else if (problem) {
    set_problem(input, InputState::Partial, problem->message);
  }
  input.bytes = buffered->bytes().size();
  return nullptr;
}

bool HangFiles::read_dump(std::string_view bytes, const LogFile& file, LogInput& input) {
  const bool pickle = is_pickle(bytes);
  std::string_view json = without_bom(bytes);
  const Result<PlainData> data = pickle ? read_pickle(bytes) : take_json(json);
  if (data && !is_dump(*data)) {
    input.relevant = false;
    if (pickle) set_problem(input, InputState::Binary, kOtherPickle);
    return pickle;
  }
  const Status added = data ? dumps_.add(*data, file.name, file.modified) : data.error();
  if (!added) set_problem(input, InputState::Unreadable, added.error().message);
  return pickle || !added || trim(json).empty();
}

bool HangFiles::read_ras(std::string_view bytes, const LogFile& file, LogInput& input) {
  RasOutput output = read_ras_output(bytes);
  if (output.problem)
    set_problem(input, output.reports.empty() ? InputState::Unreadable : InputState::Partial, output.problem->message);
  input.relevant = output.problem || !output.reports.empty();
  for (diagnosis::RasReport& report : output.reports) {
    report.source.file = file.name;
    ras_.emplace_back(file.modified, std::move(report));
  }
  return !output.has_other_lines;
}

diagnosis::HangEvidence HangFiles::take_evidence() {
  diagnosis::HangEvidence evidence;
  std::exchange(dumps_, {}).move_into(evidence);
  // A report in text does not say when it was made.
  const bool timed = std::ranges::none_of(ras_, [](const auto& entry) { return entry.second.time.empty(); });
  std::ranges::stable_sort(ras_, [&](const auto& left, const auto& right) {
    return timed ? left.second.time < right.second.time : left.first < right.first;
  });
  for (auto& [modified, report] : ras_) evidence.ras.push_back(std::move(report));
  ras_.clear();
  return evidence;
}

}  // namespace rdmatop::triage
