#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "triage/decoding/log_files.hpp"

namespace rdmatop::triage {

class BytesInMemory final : public ByteStream {
 public:
  explicit BytesInMemory(std::string bytes) : bytes_(std::move(bytes)) {}

  Result<std::size_t> read(char* into, std::size_t size) override {
    const std::size_t copied = bytes_.copy(into, size, taken_);
    taken_ += copied;
    return copied;
  }

 private:
  std::string bytes_;
  std::size_t taken_ = 0;
};

inline LogFile log_in_memory(std::string name, std::string bytes) {
  return {std::move(name), [kept = std::move(bytes)]() -> Result<ByteStreamPtr> {
            return ByteStreamPtr(std::make_unique<BytesInMemory>(kept));
          }};
}

}  // namespace rdmatop::triage
