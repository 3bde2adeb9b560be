#pragma once

#include <poll.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "core/time.hpp"
#include "exporters/http/responder.hpp"
#include "exporters/http/tls.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop::exporters {

/// One client on a non-blocking socket: gathers a request, sends its reply, and again. Nothing here waits.
class Connection {
 public:
  /// `tls` is null for plain HTTP.
  Connection(UniqueFd socket, Tls* tls);

  /// Goes as far as the socket allows, and no further than one reply, so that other clients get their turn.
  void advance(Responder& responder);

  pollfd poll_for() const { return {socket_.get(), events_, 0}; }
  bool finished(MonoTime now) const { return !socket_ || now >= deadline_; }
  /// When the present wait began: for a request, or for the client to take its reply.
  MonoTime waiting_since() const { return waiting_since_; }

 private:
  void receive_request(Responder& responder);
  void send_reply();
  /// These give the bytes moved; 0 when the socket is not ready, or has failed and is now closed.
  std::size_t receive(char* buffer, std::size_t size);
  std::size_t send(std::string_view bytes, bool more);
  std::size_t after_socket_call(long result, short events);
  std::size_t after_tls_call(int result);
  void begin_wait(Duration limit);

  UniqueFd socket_;
  Tls* tls_;
  TlsSession session_;
  std::string received_;
  std::optional<Reply> reply_;
  std::size_t head_sent_ = 0;
  bool idle_ = false;
  short events_ = POLLIN;
  MonoTime waiting_since_, deadline_;
};

}  // namespace rdmatop::exporters
