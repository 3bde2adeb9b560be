#pragma once

#include <initializer_list>
#include <memory>
#include <string_view>
#include <utility>

struct MHD_Response;

namespace rdmatop::exporters {

/// Any number of connections can send the same content at once, without a copy.
struct Response {
  unsigned status = 0;
  std::shared_ptr<MHD_Response> content;
};

/// What every scrape gets until the next sample.
struct Page {
  Response plain, gzip;
};

using Headers = std::initializer_list<std::pair<const char*, const char*>>;

Response text_response(unsigned status, std::string_view line, Headers headers = {});
Page make_page(std::string_view text);

/// Whether the value of an Accept-Encoding header allows gzip.
bool accepts_gzip(std::string_view accept_encoding);

}  // namespace rdmatop::exporters
