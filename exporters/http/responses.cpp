#include "exporters/http/responses.hpp"

#include <microhttpd.h>

#define ZLIB_CONST
#include <zlib.h>

#include <new>
#include <optional>
#include <string>
#include <vector>

#include "core/text.hpp"

namespace rdmatop::exporters {
namespace {

std::optional<std::string> gzip_page(std::string_view text) {
  constexpr int kGzipHeader = 16;
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  // A client is waiting, so speed matters more than size.
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + kGzipHeader, kMemoryLevel, Z_DEFAULT_STRATEGY) !=
      Z_OK) {
    return std::nullopt;
  }
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  const bool done = deflate(&stream, Z_FINISH) == Z_STREAM_END;
  const std::size_t size = stream.total_out;
  deflateEnd(&stream);
  return done ? std::optional(packed.substr(0, size)) : std::nullopt;
}

Response make_response(unsigned status, std::string_view body, const char* type, Headers headers) {
  MHD_Response* content =
      MHD_create_response_from_buffer(body.size(), const_cast<char*>(body.data()), MHD_RESPMEM_MUST_COPY);
  if (content == nullptr) throw std::bad_alloc();
  MHD_add_response_header(content, "Content-Type", type);
  for (const auto& [name, value] : headers) MHD_add_response_header(content, name, value);
  return {status, {content, MHD_destroy_response}};
}

}  // namespace

Response text_response(unsigned status, std::string_view line, Headers headers) {
  return make_response(status, std::string(line) + '\n', "text/plain; charset=utf-8", headers);
}

Page make_page(std::string_view text) {
  constexpr const char* kType = "text/plain; version=0.0.4; charset=utf-8";
  const Response plain = make_response(200, text, kType, {{"Vary", "Accept-Encoding"}});
  const std::optional<std::string> packed = gzip_page(text);
  if (!packed) return {plain, plain};
  return {plain, make_response(200, *packed, kType, {{"Vary", "Accept-Encoding"}, {"Content-Encoding", "gzip"}})};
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
