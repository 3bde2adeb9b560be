#include "probes/peer/listener.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <list>
#include <thread>

#include "core/text.hpp"
#include "core/units.hpp"
#include "probes/endpoint/poll_timer.hpp"
#include "probes/endpoint/serve_requests.hpp"
#include "probes/peer/sockets.hpp"
#include "probes/protocol/handshake.hpp"

namespace rdmatop::probes {
namespace {

constexpr std::size_t kMaxSessionsAtOnce = 4;
constexpr std::size_t kMaxPendingClients = 128;
constexpr Duration kHandshakeTimeout = 10s;
constexpr Duration kShutdownTimeout = 10s;
constexpr int kListenerTickMs = 100;
constexpr unsigned kRefusalsLoggedEachMinute = 20;

/// A connection that has not proved the token yet. It costs a socket and a few bytes, and never a thread.
struct PendingClient {
  Accepted connection;
  std::string greeting, hello;
  MonoTime deadline;
};

void serve_session(Accepted connection, const EndpointOptions& options,
                   const std::function<void(const std::string&)>& log) {
  Channel channel(std::move(connection.fd), options.stop);
  LocalEndpoint endpoint(options);
  const SessionEnd end = serve_requests(channel, endpoint, {});
  log(fmt::format("{} {} after {}{}", connection.from.text(), end.problem.empty() ? "left" : "was dropped",
                  count_of(end.requests, "request"), end.problem.empty() ? "" : ": " + end.problem));
}

class Listener {
 public:
  Listener(const ListenerOptions& options, ListeningSocket socket) : options_(options), socket_(std::move(socket)) {}

  void run() {
    MonoTime last_busy = mono_now();
    while (!options_.endpoint.stop.raised() && (admitted_ < options_.sessions || *running_ > 0)) {
      if (*running_ > 0) last_busy = mono_now();
      if (options_.idle_exit && mono_now() - last_busy > *options_.idle_exit) {
        options_.log(fmt::format("no client for {}", format_duration(*options_.idle_exit)));
        break;
      }
      const std::uint64_t before = admitted_;
      tick();
      if (admitted_ > before) last_busy = mono_now();
    }
    // A session that is stuck in a driver is left to the end of the process.
    for (PollTimer timer(kShutdownTimeout, {}); *running_ > 0 && timer.keep_waiting();) {
    }
    options_.log(fmt::format("stopped after {}", count_of(admitted_, "session")));
  }

 private:
  void tick() {
    std::vector<pollfd> watched{{.fd = socket_.fd.get(), .events = POLLIN}};
    for (const PendingClient& client : pending_)
      watched.push_back({.fd = client.connection.fd.get(), .events = POLLIN});
    ::poll(watched.data(), watched.size(), kListenerTickMs);
    auto event = watched.begin();
    pending_.remove_if([&](PendingClient& client) {
      const Result<bool> settled = read_hello(client, (++event)->revents != 0);
      if (!settled) log_refusal(client, settled.error().message);
      return !settled || *settled;
    });
    if (watched.front().revents != 0) accept_client();
  }

  void accept_client() {
    std::optional<Accepted> connection = accept_from(socket_);
    const Result<std::string> greeting = make_greeting();
    if (!connection || !greeting) {
      // Out of descriptors, most likely. The connection stays in the queue, so do not spin on it.
      std::this_thread::sleep_for(10ms);
      return;
    }
    // The oldest makes way, so that silent connections cannot lock a real client out.
    if (pending_.size() == kMaxPendingClients) pending_.pop_front();
    send_short(*connection, *greeting);
    pending_.push_back({std::move(*connection), *greeting, "", mono_now() + kHandshakeTimeout});
  }

  /// A few bytes to a fresh socket always fit; if the other end has gone, the next read says so.
  static void send_short(const Accepted& connection, const std::string& bytes) {
    ::send(connection.fd.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  }

  /// True once the client has been admitted.
  Result<bool> read_hello(PendingClient& client, bool readable) {
    if (readable) {
      std::array<char, kHelloBytes> bytes{};
      const ssize_t got = ::recv(client.connection.fd.get(), bytes.data(), kHelloBytes - client.hello.size(), 0);
      if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) return Error{"it hung up"};
      if (got > 0) client.hello.append(bytes.data(), got);
      TRY(check_greeting(client.hello));
    }
    if (client.hello.size() == kHelloBytes) return admit(client);
    if (mono_now() > client.deadline) return Error{"it stayed silent"};
    return false;
  }

  Result<bool> admit(PendingClient& client) {
    const bool known = hello_proves_token(options_.token, client.greeting, client.hello);
    const bool room = *running_ < kMaxSessionsAtOnce && admitted_ < options_.sessions;
    const Admission admission = !known ? Admission::WrongToken : room ? Admission::Admitted : Admission::Busy;
    send_short(client.connection, make_admission(admission, options_.token, client.greeting, client.hello));
    if (admission != Admission::Admitted) return Error{known ? "no session is free" : "its token is wrong"};

    options_.log(client.connection.from.text() + " is probing");
    ++admitted_;
    ++*running_;
    std::thread([connection = std::move(client.connection), endpoint = options_.endpoint, log = options_.log,
                 running = running_]() mutable {
      serve_session(std::move(connection), endpoint, log);
      --*running;
    }).detach();
    return true;
  }

  void log_refusal(const PendingClient& client, const std::string& why) {
    if (mono_now() - minute_started_ > 1min) {
      minute_started_ = mono_now();
      refusals_ = 0;
    }
    if (++refusals_ > kRefusalsLoggedEachMinute) return;
    options_.log(
        fmt::format("refused {}: {}{}", client.connection.from.text(), why,
                    refusals_ == kRefusalsLoggedEachMinute ? " (no more refusals are logged this minute)" : ""));
  }

  const ListenerOptions& options_;
  ListeningSocket socket_;
  std::list<PendingClient> pending_;
  std::shared_ptr<std::atomic<std::size_t>> running_ = std::make_shared<std::atomic<std::size_t>>(0);
  std::uint64_t admitted_ = 0;
  MonoTime minute_started_ = mono_now();
  unsigned refusals_ = 0;
};

}  // namespace

Status run_listener(const ListenerOptions& options) {
  std::vector<std::string> offered;
  for (const PortInfo& port : list_ports(options.endpoint.selection, options.endpoint.gid_rule))
    offered.push_back(port.label());
  if (offered.empty()) return explain_no_port(options.endpoint.selection);
  ListeningSocket socket = TRY(listen_on(options.address));
  options.log(fmt::format("listening on {} for probes of {}", socket.address.text(), join(offered, ", ")));
  Listener(options, std::move(socket)).run();
  return {};
}

}  // namespace rdmatop::probes
