#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace rdmatop::exporters {

/// What every scrape gets until the next sample.
struct Page {
  std::string text;
  std::optional<std::string> gzipped;
};

using PagePtr = std::shared_ptr<const Page>;

PagePtr make_page(std::string text);

/// Whether the value of an Accept-Encoding header allows gzip.
bool accepts_gzip(std::string_view accept_encoding);

}  // namespace rdmatop::exporters
