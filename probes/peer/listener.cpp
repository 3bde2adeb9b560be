#include "probes/peer/listener.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <list>
#include <system_error>
#include <thread>

#include "core/text.hpp"
#include "core/units.hpp"
#include "probes/endpoint/poll_timer.hpp"
#include "probes/protocol/handshake.hpp"

namespace rdmatop::probes {
namespace {

// Our choices, to bound what clients can take from a host that is running a job.
constexpr std::size_t kMaxSessionsAtOnce = 4;
constexpr std::size_t kMaxPendingClients = 128;
constexpr std::uint64_t kMaxSessionRequests = 250'000;
constexpr Duration kMaxSessionTime = 1h;
constexpr Duration kSessionIdleTimeout = kMaxTimeout + 10s;
constexpr Duration kHandshakeTimeout = 10s;
constexpr Duration kShutdownTimeout = 10s;
constexpr int kListenerTickMs = 100;
constexpr unsigned kRefusalsLoggedEachMinute = 20;

/// A connection that has not proved the token yet. It has no thread.
struct PendingClient {
  UniqueFd fd;
  std::string address, greeting, hello;
  MonoTime deadline;
};

/// A few bytes always fit into a new socket. If the other end has closed it, the next read says so.
void send_short(int fd, const std::string& bytes) {
  ::send(fd, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

/// Returns how the session ended, for the log.
std::string serve_session(UniqueFd fd, const EndpointOptions& options) {
  Channel channel(std::move(fd), options.stop);
  LocalEndpoint endpoint(options);
  const MonoTime end = mono_now() + kMaxSessionTime;
  for (std::uint64_t requests = 0; requests < kMaxSessionRequests && mono_now() < end; ++requests) {
    const Status served = endpoint.serve_request(channel, kSessionIdleTimeout);
    if (served) continue;
    if (served.error().errno_value == ECONNRESET) return "left after " + count_of(requests, "request");
    return fmt::format("was dropped after {}: {}", count_of(requests, "request"), served.error().message);
  }
  return "was dropped: it reached the limit of one session";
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
    // A session that is stuck in a driver ends with the process.
    for (PollTimer timer(kShutdownTimeout, {}); *running_ > 0 && timer.keep_waiting();) {
    }
    options_.log(fmt::format("stopped after {}", count_of(admitted_, "session")));
  }

 private:
  void tick() {
    std::vector<pollfd> watched{{.fd = socket_.fd.get(), .events = POLLIN}};
    for (const PendingClient& client : pending_) watched.push_back({.fd = client.fd.get(), .events = POLLIN});
    ::poll(watched.data(), watched.size(), kListenerTickMs);
    auto event = watched.begin();
    pending_.remove_if([&](PendingClient& client) {
      const Result<bool> settled = read_hello(client, (++event)->revents != 0);
      if (!settled) log_refusal(client, settled.error());
      return !settled || *settled;
    });
    if (watched.front().revents != 0) accept_client();
  }

  void accept_client() {
    sockaddr_storage from{};
    socklen_t length = sizeof from;
    UniqueFd fd(::accept4(socket_.fd.get(), reinterpret_cast<sockaddr*>(&from), &length, SOCK_CLOEXEC | SOCK_NONBLOCK));
    const Result<std::string> greeting = make_greeting();
    if (!fd || !greeting) {
      // Out of descriptors, most likely. The connection stays in the queue, so do not spin on it.
      std::this_thread::sleep_for(10ms);
      return;
    }
    // Drop the oldest, so that silent connections cannot keep a real client out.
    if (pending_.size() == kMaxPendingClients) pending_.pop_front();
    send_short(fd.get(), *greeting);
    pending_.push_back(
        {std::move(fd), numeric_address(from, length).text(), *greeting, "", mono_now() + kHandshakeTimeout});
  }

  /// True once the client has been admitted.
  Result<bool> read_hello(PendingClient& client, bool readable) {
    if (readable) {
      std::array<char, kHelloBytes> bytes{};
      const ssize_t got = ::recv(client.fd.get(), bytes.data(), kHelloBytes - client.hello.size(), 0);
      if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) return Error{"it closed the connection"};
      if (got > 0) client.hello.append(bytes.data(), got);
      if (!is_version_1(client.hello)) TRY(check_greeting(client.hello));
    }
    if (client.hello.size() == kHelloBytes) return admit(client);
    if (mono_now() > client.deadline) return Error{"the handshake timed out"};
    return false;
  }

  Result<bool> admit(PendingClient& client) {
    const auto answer = [&](Admission admission) {
      return make_admission(admission, options_.token, client.greeting, client.hello);
    };
    if (!hello_proves_token(options_.token, client.greeting, client.hello)) {
      send_short(client.fd.get(), answer(Admission::WrongToken));
      return Error{"its token is wrong"};
    }
    if (is_version_1(client.hello)) {
      send_short(client.fd.get(), answer(Admission::Admitted) + version_1_upgrade_notice());
      return check_greeting(client.hello).error();
    }
    const Status started = start_session(client, answer(Admission::Admitted));
    if (started) return true;
    send_short(client.fd.get(), answer(Admission::Busy));
    return started.error();
  }

  /// The client keeps its socket unless a thread starts.
  Status start_session(PendingClient& client, const std::string& admission) {
    if (*running_ >= kMaxSessionsAtOnce || admitted_ >= options_.sessions) return Error{"no session is free"};
    const auto fd = std::make_shared<UniqueFd>(std::move(client.fd));
    ++*running_;
    try {
      std::thread([fd, address = client.address, admission, options = options_, running = running_] {
        options.log(address + " is probing");
        send_short(fd->get(), admission);
        options.log(address + " " + serve_session(std::move(*fd), options.endpoint));
        --*running;
      }).detach();
    } catch (const std::system_error& error) {
      --*running_;
      client.fd = std::move(*fd);
      return Error{error.what()}.within("cannot start a thread");
    }
    ++admitted_;
    return {};
  }

  void log_refusal(const PendingClient& client, const Error& why) {
    if (mono_now() - minute_started_ > 1min) {
      minute_started_ = mono_now();
      refusals_ = 0;
    }
    if (++refusals_ > kRefusalsLoggedEachMinute) return;
    options_.log(
        fmt::format("refused {}: {}{}{}", client.address, why.message, why.hint.empty() ? "" : "; " + why.hint,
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

void serve_clients(const ListenerOptions& options, ListeningSocket socket) {
  Listener(options, std::move(socket)).run();
}

Status run_listener(const ListenerOptions& options) {
  std::vector<std::string> offered;
  for (const PortInfo& port : list_ports(options.endpoint.selection, options.endpoint.gid_rule))
    offered.push_back(port.label());
  if (offered.empty()) return explain_no_port(options.endpoint.selection);
  Result<ListeningSocket> socket = open_listening_socket(options.address);
  if (!socket && !socket.error().hint.empty()) return socket.error();
  if (!socket)
    return socket.error().with_hint("give an address of this host and a free port ('ip address', 'ss -ltnp')");
  options.log(fmt::format("listening on {} for probes of {}", socket->address.text(), join(offered, ", ")));
  if (const std::vector<std::string> skipped = options.endpoint.selection.skipped_by_role(); !skipped.empty()) {
    options.log("not offered: " + join(skipped, "; "));
  }
  serve_clients(options, *std::move(socket));
  return {};
}

}  // namespace rdmatop::probes
