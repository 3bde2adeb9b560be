#include "exporters/http/server.hpp"

#include <fmt/format.h>
#include <gnutls/abstract.h>
#include <microhttpd.h>
#include <sys/resource.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "core/time.hpp"
#include "exporters/http/responses.hpp"
#include "os/worker.hpp"

namespace rdmatop::exporters {
namespace {

// These limits are our choice. kIdleTime is above the usual scrape intervals, so that Prometheus keeps its connection.
constexpr Duration kRequestTime = 10s;
constexpr Duration kReplyTime = 30s;
constexpr Duration kIdleTime = 75s;
/// Room for a request with the longest secret (4 KiB, in Base64), and for the headers of its reply.
constexpr std::size_t kBytesPerConnection = 16 << 10;
constexpr const char* kTlsVersions = "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2";

/// At most half of the process's file descriptors, since the sampler needs the rest.
std::size_t max_connections() {
  constexpr rlim_t kMaxConnections = 128;
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  return std::min(kMaxConnections, files.rlim_cur / 2);
}

std::string_view request_header(MHD_Connection* connection, const char* name) {
  const char* value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
  return value != nullptr ? value : "";
}

bool is_read_without_body(MHD_Connection* connection, std::string_view method) {
  const std::string_view length = request_header(connection, "Content-Length");
  return (method == "GET" || method == "HEAD") && (length.empty() || length == "0") &&
         request_header(connection, "Transfer-Encoding").empty();
}

gnutls_session_t session_of(MHD_Connection* connection) {
  return static_cast<gnutls_session_t>(
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session);
}

/// libmicrohttpd starts TLS only with a certificate or this callback. Tls::set_up replaces it in every session.
int no_default_certificate(gnutls_session_t, const gnutls_datum_t*, int, const gnutls_pk_algorithm_t*, int,
                           gnutls_pcert_st**, unsigned*, gnutls_privkey_t*) {
  return -1;
}

}  // namespace

struct MetricsServer::State {
  struct Client {
    int socket = -1;
    Tls::Credentials credentials;
    MonoTime waiting_since, deadline;  ///< For its request, or for it to read the reply.

    /// libmicrohttpd then sees the end of the stream, and frees the connection.
    void disconnect() {
      ::shutdown(socket, SHUT_RDWR);
      waiting_since = deadline = MonoTime::max();
    }
  };

  struct PendingPage {
    std::function<std::string()> render;
    mutable std::optional<Page> made;
  };

  ListeningSocket socket;
  std::optional<Tls> tls;
  Access access;
  const std::size_t max_clients = max_connections();
  Latest<PendingPage> page;
  std::mutex clients_mutex;
  std::map<MHD_Connection*, Client> clients;
  /// Last, so that its thread stops before the other members are destroyed.
  std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)> daemon{nullptr, MHD_stop_daemon};

  void begin_wait(MHD_Connection* connection, Duration limit) {
    const std::lock_guard lock(clients_mutex);
    Client& client = clients[connection];
    client.waiting_since = mono_now();
    client.deadline = client.waiting_since + limit;
  }

  /// At its own limit libmicrohttpd stops accepting, so idle clients would lock Prometheus out. Make room instead.
  void add_client(MHD_Connection* connection) {
    Client client{MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
                  tls ? tls->set_up(session_of(connection)) : nullptr, mono_now(), mono_now() + kRequestTime};
    const std::lock_guard lock(clients_mutex);
    if (clients.size() >= max_clients) {
      const auto waiting_since = [](const auto& entry) { return entry.second.waiting_since; };
      std::ranges::min_element(clients, {}, waiting_since)->second.disconnect();
    }
    clients[connection] = std::move(client);
  }

  Response metrics_for(MHD_Connection* connection) const {
    if (tls && !tls->admits(session_of(connection))) return text_response(403, "a client certificate is required");
    if (!access.admits(request_header(connection, "Authorization"))) {
      const char* scheme = access.basic_credentials ? "Basic realm=\"rdmatop\"" : "Bearer";
      return text_response(401, "credentials are missing or wrong", {{"WWW-Authenticate", scheme}});
    }
    const std::shared_ptr<const PendingPage> latest = page.get();
    if (!latest) return text_response(503, "the first sample has not been taken yet");
    if (!latest->made) latest->made = make_page(latest->render());
    return accepts_gzip(request_header(connection, "Accept-Encoding")) ? latest->made->gzip : latest->made->plain;
  }

  Response response_for(MHD_Connection* connection, std::string_view path) const {
    if (path == "/metrics") return metrics_for(connection);
    if (path == "/healthz") return text_response(200, "ok");
    return text_response(path == "/" ? 200 : 404, "rdmatop serves /metrics and /healthz");
  }

  /// Called after the headers, and again at the end of the request. A reply to the first call closes the connection.
  static MHD_Result on_request(void* self, MHD_Connection* connection, const char* path, const char* method,
                               const char* /*version*/, const char* /*body*/, std::size_t* /*body_size*/,
                               void** called_before) {
    auto& state = *static_cast<State*>(self);
    const bool allowed = is_read_without_body(connection, method);
    if (allowed && std::exchange(*called_before, self) == nullptr) return MHD_YES;
    state.begin_wait(connection, kReplyTime);
    const Response response = allowed
                                  ? state.response_for(connection, path)
                                  : text_response(405, "only GET and HEAD, without a body", {{"Allow", "GET, HEAD"}});
    return MHD_queue_response(connection, response.status, response.content.get());
  }

  static void on_reply_sent(void* self, MHD_Connection* connection, void** /*called_before*/,
                            MHD_RequestTerminationCode /*how*/) {
    static_cast<State*>(self)->begin_wait(connection, kIdleTime);
  }

  /// A closed connection is reported before its socket is closed, so `clients` never holds a reused descriptor.
  static void on_connection(void* self, MHD_Connection* connection, void** /*context*/,
                            MHD_ConnectionNotificationCode event) {
    auto& state = *static_cast<State*>(self);
    if (event == MHD_CONNECTION_NOTIFY_STARTED) return state.add_client(connection);
    const std::lock_guard lock(state.clients_mutex);
    state.clients.erase(connection);
  }
};

Result<Address> parse_listen_address(std::string_view text) {
  const AddressParts parts = split_address(text);
  const bool empty_brackets = parts.bracketed && parts.host.empty();
  if (!parts.port || empty_brackets || parts.host.find_first_of("[]/") != std::string_view::npos) {
    return Error{fmt::format("'{}' is not ADDR:PORT", text),
                 "write 127.0.0.1:9879, [::1]:9879, or :9879 for every address; a port is at most 65535"};
  }
  return Address{std::string(parts.host), *parts.port};
}

MetricsServer::MetricsServer(ListeningSocket socket, std::optional<Tls> tls, Access access)
    : state_(new State{std::move(socket), std::move(tls), std::move(access)}) {}

MetricsServer::~MetricsServer() = default;

Status MetricsServer::start() {
  State* state = state_.get();
  if (state->daemon) return {};
  const unsigned flags = MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC | (state->tls ? MHD_USE_TLS : MHD_NO_FLAG);
  // clang-format off
  state->daemon.reset(MHD_start_daemon(flags, 0, nullptr, nullptr, State::on_request, state,
      MHD_OPTION_LISTEN_SOCKET, state->socket.fd.release(),
      MHD_OPTION_CONNECTION_MEMORY_LIMIT, kBytesPerConnection,
      MHD_OPTION_NOTIFY_CONNECTION, State::on_connection, state,
      MHD_OPTION_NOTIFY_COMPLETED, State::on_reply_sent, state,
      // Without TLS, the list ends here.
      state->tls ? MHD_OPTION_HTTPS_PRIORITIES : MHD_OPTION_END, kTlsVersions,
      MHD_OPTION_HTTPS_CERT_CALLBACK, no_default_certificate,
      MHD_OPTION_END));
  // clang-format on
  if (!state->daemon) return Error{"cannot start the HTTP server", "check the limits on threads and open files"};
  return {};
}

void MetricsServer::publish(std::function<std::string()> render) { state_->page.publish({std::move(render)}); }

void MetricsServer::close_overdue_connections() {
  const std::lock_guard lock(state_->clients_mutex);
  for (auto& [connection, client] : state_->clients) {
    if (mono_now() >= client.deadline) client.disconnect();
  }
}

}  // namespace rdmatop::exporters
