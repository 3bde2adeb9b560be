#include "exporters/http/responder.hpp"

#include <httplib.h>

#include <limits>

namespace rdmatop::exporters {
namespace {

constexpr const char* kExpositionType = "text/plain; version=0.0.4; charset=utf-8";

void answer_in_words(httplib::Response& response, int status, const std::string& text) {
  response.status = status;
  response.set_content(text + "\n", "text/plain; charset=utf-8");
}

bool is_bodiless_read(const httplib::Request& request) {
  const std::string length = request.get_header_value("Content-Length");
  return (request.method == "GET" || request.method == "HEAD") && (length.empty() || length == "0") &&
         !request.has_header("Transfer-Encoding");
}

}  // namespace

/// cpp-httplib reads the request and writes the response, both in memory. Its own socket loop is not used: that
/// gives each connection a thread from a fixed pool, which a few silent clients would use up.
class Responder::Http : public httplib::Server {
 public:
  explicit Http(Access access) : access_(std::move(access)) {
    set_keep_alive_timeout(kKeepAlive.count());
    set_keep_alive_max_count(std::numeric_limits<int>::max());
    set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      route(request, response);
      return HandlerResponse::Handled;
    });
    // The page is sent from where it lies, so the library sees no body to measure.
    set_post_routing_handler([this](const httplib::Request&, httplib::Response& response) {
      if (reply_.close) {
        response.headers.erase("Keep-Alive");
        response.headers.erase("Connection");
        response.set_header("Connection", "close");
      }
      if (reply_.body.empty()) return;
      response.headers.erase("Content-Length");
      response.set_header("Content-Length", std::to_string(reply_.body.size()));
    });
  }

  Reply answer(std::string_view request, bool trusted, PagePtr page) {
    reply_ = {.page = std::move(page)};
    trusted_ = trusted;
    httplib::detail::BufferStream stream;
    stream.write(request.data(), request.size());
    process(*this, stream, [this](httplib::Request& parsed) {
      // Without these the library would compress or cut a body itself.
      gzip_ = accepts_gzip(parsed.get_header_value("Accept-Encoding"));
      parsed.headers.erase("Accept-Encoding");
      parsed.headers.erase("Expect");
      parsed.ranges.clear();
    });
    reply_.head = stream.get_buffer().substr(request.size());
    if (request.starts_with("HEAD ")) reply_.body = {};
    return std::move(reply_);
  }

 private:
  /// Later releases of the library take the two ends' addresses as well.
  template <class Self>
  static void process(Self& self, httplib::Stream& stream, const std::function<void(httplib::Request&)>& prepare) {
    bool closed = false;
    if constexpr (requires { self.process_request(stream, false, closed, prepare); }) {
      self.process_request(stream, false, closed, prepare);
    } else {
      self.process_request(stream, "", 0, "", 0, false, closed, prepare);
    }
    self.reply_.close = self.reply_.close || closed;
  }

  void route(const httplib::Request& request, httplib::Response& response) {
    if (!is_bodiless_read(request)) {
      response.set_header("Allow", "GET, HEAD");
      return answer_in_words(response, 405, "only GET and HEAD, without a body");
    }
    reply_.close = request.version != "HTTP/1.1" || request.get_header_value("Connection") == "close";
    if (request.path == "/metrics") return serve_metrics(request, response);
    if (request.path == "/healthz") return answer_in_words(response, 200, "ok");
    answer_in_words(response, request.path == "/" ? 200 : 404, "rdmatop serves /metrics and /healthz");
  }

  void serve_metrics(const httplib::Request& request, httplib::Response& response) {
    if (!trusted_) return answer_in_words(response, 403, "a client certificate is required");
    if (!access_.admits(request.get_header_value("Authorization"))) {
      response.set_header("WWW-Authenticate", access_.basic_credentials ? "Basic realm=\"rdmatop\"" : "Bearer");
      return answer_in_words(response, 401, "credentials are missing or wrong");
    }
    if (!reply_.page) return answer_in_words(response, 503, "the first sample has not been taken yet");
    const bool gzip = gzip_ && reply_.page->gzipped;
    response.status = 200;
    response.set_header("Content-Type", kExpositionType);
    response.set_header("Vary", "Accept-Encoding");
    if (gzip) response.set_header("Content-Encoding", "gzip");
    reply_.body = gzip ? *reply_.page->gzipped : reply_.page->text;
  }

  Access access_;
  // Of the request in hand.
  Reply reply_;
  bool trusted_ = false;
  bool gzip_ = false;
};

Responder::Responder(Access access) : http_(std::make_unique<Http>(std::move(access))) {}

Responder::~Responder() = default;

void Responder::publish(PagePtr page) {
  const std::lock_guard lock(mutex_);
  page_.swap(page);
}

Reply Responder::answer(std::string_view request, bool trusted) {
  std::unique_lock lock(mutex_);
  PagePtr page = page_;
  lock.unlock();
  return http_->answer(request, trusted, std::move(page));
}

}  // namespace rdmatop::exporters
