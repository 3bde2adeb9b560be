#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "exporters/http/access.hpp"
#include "exporters/http/tls.hpp"
#include "os/tcp.hpp"

namespace rdmatop::exporters {

/// "127.0.0.1:9879", "[::1]:9879", "node417:9879", or ":9879" for every address. Port 0 asks for any free port.
Result<Address> parse_listen_address(std::string_view text);

/// Serves the latest page with libmicrohttpd, on one thread that never waits for a client.
class MetricsServer {
 public:
  MetricsServer(ListeningSocket socket, std::optional<Tls> tls, Access access);
  ~MetricsServer();

  /// Clients that connect earlier wait in the kernel's queue. A second call does nothing.
  Status start();
  /// `render` is called at most once, on the server's thread: most samples are replaced before anyone asks.
  void publish(std::function<std::string()> render);
  /// Call regularly. libmicrohttpd's own timeout starts again with each byte, so a slow client would never reach it.
  void close_overdue_connections();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rdmatop::exporters
