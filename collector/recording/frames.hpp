#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/result.hpp"

/// Lines in zstd frames.
namespace rdmatop::collector {

/// One frame, with a checksum.
std::string compress_frame(std::string_view text);
/// Of a frame made by compress_frame().
Result<std::string> decompress_frame(std::string_view frame);

struct LineScan {
  std::size_t damaged_parts = 0;
  bool torn_end = false;
};

/// Gives every whole line of `bytes`, which may be plain, zstd or gzip, as the line and as a frame that holds it alone
/// (empty where there is no such frame). Damaged frames are passed over. Stops at the first error of `take`.
Result<LineScan> scan_lines(std::string_view bytes,
                            const std::function<Status(std::string_view line, std::string_view frame)>& take);

}  // namespace rdmatop::collector
