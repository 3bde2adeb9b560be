#include "exporters/http/connection.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace rdmatop::exporters {
namespace {

/// For the whole of a request, and of a reply: a client gains nothing by sending or taking a byte now and then.
constexpr Duration kRequestTime = 10s;
constexpr Duration kReplyTime = 30s;

constexpr const char* kTooLarge =
    "HTTP/1.1 431 Request Header Fields Too Large\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";

/// Up to and with the empty line, if that has come.
std::optional<std::size_t> request_size(std::string_view received) {
  const std::size_t last_line_end = std::min(received.find("\n\r\n"), received.find("\n\n"));
  if (last_line_end == std::string_view::npos) return std::nullopt;
  return received.find('\n', last_line_end + 1) + 1;
}

}  // namespace

Connection::Connection(UniqueFd socket, Tls* tls) : socket_(std::move(socket)), tls_(tls) { begin_wait(kRequestTime); }

void Connection::begin_wait(Duration limit) {
  waiting_since_ = mono_now();
  deadline_ = waiting_since_ + limit;
}

void Connection::advance(Responder& responder) {
  // Only now that the client has spoken: a silent one should cost no more than its socket.
  if (tls_ != nullptr && !session_) {
    session_ = tls_->start_session(socket_.get());
    if (!session_) return socket_.reset();
  }
  if (!reply_) receive_request(responder);
  if (reply_) send_reply();
}

void Connection::receive_request(Responder& responder) {
  std::optional<std::size_t> size;
  while (!(size = request_size(received_)) && received_.size() < kLargestRequest) {
    std::array<char, kLargestRequest> buffer;
    const std::size_t count = receive(buffer.data(), kLargestRequest - received_.size());
    if (count == 0) return;
    received_.append(buffer.data(), count);
    if (std::exchange(idle_, false)) begin_wait(kRequestTime);
  }
  if (size) {
    reply_ = responder.answer(std::string_view(received_).substr(0, *size), !session_ || tls_->trusts(*session_));
    received_.erase(0, *size);
  } else {
    reply_ = Reply{.head = kTooLarge};
  }
  head_sent_ = 0;
  begin_wait(kReplyTime);
}

void Connection::send_reply() {
  while (head_sent_ < reply_->head.size()) {
    const std::size_t count = send(std::string_view(reply_->head).substr(head_sent_), !reply_->body.empty());
    if (count == 0) return;
    head_sent_ += count;
  }
  while (!reply_->body.empty()) {
    const std::size_t count = send(reply_->body, false);
    if (count == 0) return;
    reply_->body.remove_prefix(count);
  }
  if (reply_->close) {
    if (session_) SSL_shutdown(session_.get());
    // The end of the stream goes out ahead of the reset that closing with unread input would send.
    ::shutdown(socket_.get(), SHUT_WR);
    return socket_.reset();
  }
  reply_.reset();
  // A request that is already here will not make the socket readable again.
  idle_ = received_.empty() && !(session_ && SSL_has_pending(session_.get()) == 1);
  events_ = idle_ ? POLLIN : POLLOUT;
  begin_wait(idle_ ? kKeepAlive : kRequestTime);
}

std::size_t Connection::receive(char* buffer, std::size_t size) {
  if (!session_) return after_socket_call(::recv(socket_.get(), buffer, size, 0), POLLIN);
  ERR_clear_error();
  return after_tls_call(SSL_read(session_.get(), buffer, static_cast<int>(size)));
}

std::size_t Connection::send(std::string_view bytes, bool more) {
  if (!session_) {
    return after_socket_call(::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | (more ? MSG_MORE : 0)),
                             POLLOUT);
  }
  ERR_clear_error();
  return after_tls_call(SSL_write(session_.get(), bytes.data(), static_cast<int>(bytes.size())));
}

std::size_t Connection::after_socket_call(long result, short events) {
  if (result > 0) return static_cast<std::size_t>(result);
  events_ = events;
  if (result == 0 || (errno != EAGAIN && errno != EINTR)) socket_.reset();
  return 0;
}

std::size_t Connection::after_tls_call(int result) {
  if (result > 0) return static_cast<std::size_t>(result);
  const int error = SSL_get_error(session_.get(), result);
  events_ = error == SSL_ERROR_WANT_WRITE ? POLLOUT : POLLIN;
  if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) socket_.reset();
  return 0;
}

}  // namespace rdmatop::exporters
