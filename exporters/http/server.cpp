#include "exporters/http/server.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

namespace rdmatop::exporters {
namespace {

constexpr std::size_t kMaxConnections = 128;
/// Far below the above, so that a newcomer is polled many times before a crowd behind it can push it out.
constexpr int kAcceptsPerRound = 4;
constexpr int kDeadlineCheckMilliseconds = 1000;

}  // namespace

MetricsServer::MetricsServer(Listener listener, std::optional<Tls> tls, Access access)
    : listener_(std::move(listener)), tls_(std::move(tls)), responder_(std::move(access)) {}

MetricsServer::~MetricsServer() {
  stopping_ = true;
  // Wakes the thread's poll().
  ::shutdown(listener_.socket.get(), SHUT_RDWR);
  if (thread_.joinable()) thread_.join();
}

void MetricsServer::start() {
  if (!thread_.joinable()) thread_ = std::thread([this] { serve(); });
}

void MetricsServer::serve() {
  std::vector<pollfd> polled;
  while (!stopping_) {
    polled.clear();
    for (const Connection& connection : connections_) polled.push_back(connection.poll_for());
    polled.push_back({listener_.socket.get(), POLLIN, 0});
    ::poll(polled.data(), polled.size(), kDeadlineCheckMilliseconds);

    for (std::size_t i = 0; i < connections_.size(); ++i) {
      if (polled[i].revents != 0) connections_[i].advance(responder_);
    }
    std::erase_if(connections_, [now = mono_now()](const Connection& connection) { return connection.finished(now); });
    if (polled.back().revents != 0) accept_clients();
  }
}

void MetricsServer::accept_clients() {
  for (int i = 0; i < kAcceptsPerRound; ++i) {
    UniqueFd socket(::accept4(listener_.socket.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (!socket) {
      if (errno == EMFILE || errno == ENFILE) drop_longest_waiting();
      return;
    }
    if (connections_.size() == kMaxConnections) drop_longest_waiting();
    connections_.emplace_back(std::move(socket), tls_ ? &*tls_ : nullptr);
  }
}

void MetricsServer::drop_longest_waiting() {
  // With nothing to free, poll() would come back at once, again and again.
  if (connections_.empty()) return std::this_thread::sleep_for(50ms);
  connections_.erase(std::min_element(connections_.begin(), connections_.end(), [](const auto& a, const auto& b) {
    return a.waiting_since() < b.waiting_since();
  }));
}

}  // namespace rdmatop::exporters
