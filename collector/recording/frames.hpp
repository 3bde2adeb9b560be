#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/result.hpp"
#include "os/decompress.hpp"

/// Lines in zstd frames.
namespace rdmatop::collector {

/// The first bytes of a frame.
inline constexpr std::string_view kZstdMagic = "\x28\xb5\x2f\xfd";

/// One frame, with a checksum. What `text` has in common with `prefix` takes almost no room.
std::string compress_frame(std::string_view text, std::string_view prefix = {});
/// Of a frame made by compress_frame(), with the same prefix.
Result<std::string> decompress_frame(std::string_view frame, std::string_view prefix = {});
/// Removes the compression around a file, up to `keep`. One that is cut off keeps its beginning, and sets `problem`.
Result<std::string> unwrap(std::string_view bytes, Compression keep, std::string& problem);

struct LineScan {
  std::size_t damaged_parts = 0;
  bool torn_end = false;
  std::string problem;  ///< Why decompression stopped early, if it did.
};

/// Calls `take` for every whole line of `bytes`, which may be plain or compressed. `frame` is the zstd frame that
/// contains only that line, or empty if there is none. Skips damaged frames. Stops at the first error of `take`.
Result<LineScan> scan_lines(std::string_view bytes,
                            const std::function<Status(std::string_view line, std::string_view frame)>& take);

}  // namespace rdmatop::collector
