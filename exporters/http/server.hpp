#pragma once

#include <atomic>
#include <optional>
#include <thread>
#include <vector>

#include "exporters/http/connection.hpp"
#include "exporters/http/listener.hpp"

namespace rdmatop::exporters {

/// Serves the latest page on one thread that waits for no client, so that none can starve a scrape.
class MetricsServer {
 public:
  MetricsServer(Listener listener, std::optional<Tls> tls, Access access);
  ~MetricsServer();

  /// Clients that come earlier wait in the kernel's queue. Does nothing the second time.
  void start();
  void publish(std::string text) { responder_.publish(make_page(std::move(text))); }
  std::string url() const { return (tls_ ? "https://" : "http://") + listener_.address; }

 private:
  void serve();
  void accept_clients();
  void drop_longest_waiting();

  Listener listener_;
  std::optional<Tls> tls_;
  Responder responder_;
  std::vector<Connection> connections_;
  std::atomic<bool> stopping_{false};
  std::thread thread_;
};

}  // namespace rdmatop::exporters
