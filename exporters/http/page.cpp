#include "exporters/http/page.hpp"

#include <zlib.h>

#include "core/text.hpp"

namespace rdmatop::exporters {
namespace {

std::optional<std::string> gzip_page(std::string& text) {
  constexpr int kGzipHeader = 16;
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  // Most pages are replaced before anyone asks for them, so speed counts for more than size.
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + kGzipHeader, kMemoryLevel, Z_DEFAULT_STRATEGY) !=
      Z_OK) {
    return std::nullopt;
  }
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  const bool done = deflate(&stream, Z_FINISH) == Z_STREAM_END;
  const std::size_t size = stream.total_out;
  deflateEnd(&stream);
  return done ? std::optional(packed.substr(0, size)) : std::nullopt;
}

}  // namespace

PagePtr make_page(std::string text) {
  std::optional<std::string> gzipped = gzip_page(text);
  return std::make_shared<const Page>(Page{std::move(text), std::move(gzipped)});
}

bool accepts_gzip(std::string_view accept_encoding) {
  const std::string lower = to_lower(accept_encoding);
  for (const std::string_view choice : split(lower, ',')) {
    const std::vector<std::string_view> parts = split(choice, ';');
    if (parts.empty() || trim(parts.front()) != "gzip") continue;
    const std::string_view weight = trim(parts.back());
    return !weight.starts_with("q=") || parse_double(weight.substr(2)).value_or(0) > 0;
  }
  return false;
}

}  // namespace rdmatop::exporters
