#include "os/unpack_limits.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/units.hpp"

namespace rdmatop {
namespace {

/// Logs shrink 5 to 100 times. gzip shrinks one repeated line about 300 times, and one repeated byte 1,000 times.
constexpr std::uint64_t kMaxExpansion = 500;
/// This much takes only seconds to read, so it may come from files of any size.
constexpr std::uint64_t kOutputAtAnyRatio = std::uint64_t{1} << 30;
constexpr std::size_t kEntriesForEachFile = 10;

class CountedBytes final : public ByteStream {
 public:
  enum class Side { Input, Output };

  CountedBytes(ByteStreamPtr source, UnpackLimits& limits, Side side)
      : source_(std::move(source)), limits_(limits), side_(side) {}

  Result<std::size_t> read(char* into, std::size_t size) override {
    if (const std::optional<Error>& refusal = limits_.refusal()) return *refusal;
    const std::size_t count = TRY(source_->read(into, size));
    if (side_ == Side::Input) {
      limits_.add_input(count);
    } else {
      TRY(limits_.add_output(count));
    }
    return count;
  }

 private:
  ByteStreamPtr source_;
  UnpackLimits& limits_;
  Side side_;
};

}  // namespace

ByteStreamPtr UnpackLimits::count_input(ByteStreamPtr file) {
  if (is_over_ratio()) earlier_output_ += output_;
  input_ = output_ = 0;
  return std::make_unique<CountedBytes>(std::move(file), *this, CountedBytes::Side::Input);
}

ByteStreamPtr UnpackLimits::count_output(ByteStreamPtr expanded) {
  return std::make_unique<CountedBytes>(std::move(expanded), *this, CountedBytes::Side::Output);
}

bool UnpackLimits::is_over_ratio() const { return output_ > input_ * kMaxExpansion; }

Status UnpackLimits::add_output(std::uint64_t bytes) {
  output_ += bytes;
  if (!is_over_ratio() || earlier_output_ + output_ <= kOutputAtAnyRatio) return {};
  return refuse({fmt::format("it expands to more than {} times its size, which is allowed only for {} in all",
                             kMaxExpansion, format_bytes(kOutputAtAnyRatio)),
                 "if it is a real log, unpack it first"});
}

Status UnpackLimits::add_entry() {
  if (++entries_ <= max_files_ * kEntriesForEachFile) return {};
  return refuse({fmt::format("more than {} entries in archives", format_count(max_files_ * kEntriesForEachFile)),
                 "give the logs of one job"});
}

Status UnpackLimits::add_member() {
  if (++files_ <= max_files_) return {};
  return refuse({fmt::format("more than {} files", format_count(max_files_)), "give the logs of one job"});
}

Error UnpackLimits::refuse(Error why) {
  if (!refusal_) refusal_ = std::move(why);
  return *refusal_;
}

}  // namespace rdmatop
