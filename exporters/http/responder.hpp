#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "core/time.hpp"
#include "exporters/http/access.hpp"
#include "exporters/http/page.hpp"

namespace rdmatop::exporters {

inline constexpr std::size_t kLargestRequest = 8192;
/// Longer than the usual scrape intervals, so that Prometheus keeps its connection.
inline constexpr std::chrono::seconds kKeepAlive = 75s;

struct Reply {
  std::string head;       ///< The status line and headers, and the body where it is not a page.
  std::string_view body;  ///< Points into `page`.
  PagePtr page;
  bool close = true;
};

/// The routes: from a request that has arrived whole to its reply. It does no I/O, so no client can hold it up.
class Responder {
 public:
  explicit Responder(Access access);
  ~Responder();

  /// May be called from any thread.
  void publish(PagePtr page);
  /// `trusted` is false for a client that lacks a certificate that was asked for.
  Reply answer(std::string_view request, bool trusted);

 private:
  class Http;
  std::unique_ptr<Http> http_;
  std::mutex mutex_;
  PagePtr page_;
};

}  // namespace rdmatop::exporters
