#include "fleet/prometheus_client.hpp"

#include <curl/curl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <future>
#include <memory>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "core/units.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/shared_library.hpp"

namespace rdmatop::fleet {
namespace {

// Our choice: a slow Prometheus must not delay a verdict for long.
constexpr long kConnectSeconds = 3;
/// Reverse proxies refuse a request line of 8 KiB.
constexpr std::size_t kMaxFormInUrl = 7000;
/// A fifth of what Prometheus runs at once by default.
constexpr int kQueriesAtOnce = 4;

void add_sample(const nlohmann::json& sample, TimeSeries& series) {
  constexpr double kLatestSecond = 9e9;
  const double seconds = sample.at(0).get<double>();
  const auto value = parse_double(sample.at(1).get<std::string>());
  if (value && seconds >= 0 && seconds < kLatestSecond)
    series.samples.emplace_back(WallTime(from_seconds(seconds)), *value);
}

const SharedLibrary& libcurl() {
  static const SharedLibrary library("libcurl.so.4");
  return library;
}

#define CURL_API(name) LIBRARY_FUNCTION(libcurl(), curl_##name)

using Url = std::unique_ptr<CURLU, void (*)(CURLU*)>;

/// Empty where the URL does not have that part.
std::string part_of(const Url& url, CURLUPart part) {
  char* text = nullptr;
  CURL_API(url_get)(url.get(), part, &text, 0);
  const std::unique_ptr<char, void (*)(void*)> owner(text, CURL_API(free));
  return text != nullptr ? text : "";
}

struct AnswerBody {
  std::size_t max_bytes = 0;
  std::string text;
};

/// Taking fewer bytes than were offered stops the transfer.
std::size_t append_to_body(char* bytes, std::size_t /*always_1*/, std::size_t count, void* body) {
  auto& answer = *static_cast<AnswerBody*>(body);
  return answer.text.append(bytes, count).size() <= answer.max_bytes ? count : 0;
}

Error transfer_error(const std::string& origin, CURLcode code, const PrometheusOptions& options) {
  Error failed{fmt::format("cannot query {}: {}", origin, CURL_API(easy_strerror)(code))};
  switch (code) {
    case CURLE_WRITE_ERROR:
      return {fmt::format("{} answered with more than {} MiB", origin, options.max_answer_bytes >> 20)};
    case CURLE_COULDNT_CONNECT: return {"cannot connect to " + origin, "check the host and the port; no proxy is used"};
    case CURLE_OPERATION_TIMEDOUT:
      return {fmt::format("cannot connect to {}: timed out after {} s", origin, kConnectSeconds)};
    case CURLE_PEER_FAILED_VERIFICATION:
      return {fmt::format("the certificate of {} is not trusted, or is for another name", origin),
              "give the certificate of its CA with --prometheus-ca"};
    case CURLE_SSL_CACERT_BADFILE: return {"cannot load the CA's certificate", "--prometheus-ca takes a PEM file"};
    // Newer releases of libcurl give the first for a key that does not fit.
    case CURLE_BAD_FUNCTION_ARGUMENT:
    case CURLE_SSL_CERTPROBLEM:
      if (!options.certificate_file) return failed;
      return {"cannot load the client certificate or its key",
              "--prometheus-cert and --prometheus-key take PEM files that belong together, with no passphrase"};
    // With TLS 1.3 a server refuses a client after the handshake, so any of these can mean that.
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_HTTP2:
      if (!origin.starts_with("https:")) return failed;
      return failed.with_hint(options.certificate_file
                                  ? "it may not accept the certificate of --prometheus-cert"
                                  : "if it wants a client certificate, give --prometheus-cert and --prometheus-key");
    default: return failed;
  }
}

Result<std::string> read_token(const std::string& path) {
  auto token = read_secret_file(path);
  if (!token) return token.error().within("--prometheus-token-file");
  if (std::ranges::all_of(*token, [](char c) { return c > ' ' && c <= '~'; })) return token;
  return Error{"--prometheus-token-file: " + path + " holds more than a token",
               "it must be one word of ASCII characters, without \"Bearer\""};
}

Status check_tls_files(const PrometheusOptions& options, std::string_view scheme) {
  if (options.key_file && !options.certificate_file) return Error{"--prometheus-key needs --prometheus-cert"};
  for (const auto& [flag, path] :
       {std::pair("--prometheus-cert", options.certificate_file), std::pair("--prometheus-key", options.key_file),
        std::pair("--prometheus-ca", options.ca_file)}) {
    if (!path) continue;
    if (scheme != "https") return Error{fmt::format("{} needs an https URL", flag)};
    if (::access(path->c_str(), R_OK) != 0) return errno_error(*path, errno).within(flag);
  }
  return {};
}

}  // namespace

std::string TimeSeries::label(std::string_view name) const {
  const auto found = labels.find(name);
  return found == labels.end() ? "" : found->second;
}

std::string promql_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const bool plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    quoted += plain ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return quoted + '"';
}

std::string promql_literal(std::string_view text) {
  std::string pattern;
  for (const char c : text) pattern.append(contains(R"(\.+*?()|[]{}^$)", {&c, 1}) ? 1 : 0, '\\').push_back(c);
  return pattern;
}

std::string instance_matcher(const std::vector<std::string>& instances) {
  constexpr std::size_t kMaxInstances = 256;
  if (instances.size() > kMaxInstances) return "";
  std::vector<std::string> patterns(instances.size());
  std::ranges::transform(instances, patterns.begin(), promql_literal);
  return "instance=~" + promql_string(join(patterns, "|")) + ",";
}

std::string promql_range(Duration length) { return fmt::format("[{:.0f}s]", std::max(1.0, to_seconds(length))); }

Result<std::vector<TimeSeries>> parse_query_answer(std::string_view body) {
  try {
    const nlohmann::json answer = nlohmann::json::parse(body);
    if (answer.at("status") != "success") return Error{"the query failed: " + answer.value("error", "").substr(0, 200)};
    std::vector<TimeSeries> all;
    for (const nlohmann::json& result : answer.at("data").at("result")) {
      TimeSeries series;
      for (const auto& label : result.at("metric").items())
        series.labels[label.key()] = label.value().get<std::string>();
      if (result.contains("value")) {
        add_sample(result.at("value"), series);
      } else {
        for (const nlohmann::json& sample : result.at("values")) add_sample(sample, series);
      }
      if (!series.samples.empty()) all.push_back(std::move(series));
    }
    return all;
  } catch (const nlohmann::json::exception&) {
    return Error{"the answer is not from Prometheus's query API"};
  }
}

Result<PrometheusClient> PrometheusClient::create(const PrometheusOptions& options) {
  const std::string text = options.url.value_or("");
  TRY(libcurl().status());
  const Url url(CURL_API(url)(), CURL_API(url_cleanup));
  const bool parsed = CURL_API(url_set)(url.get(), CURLUPART_URL, text.c_str(), 0) == CURLUE_OK;
  const std::string scheme = part_of(url, CURLUPART_SCHEME);
  std::string path = part_of(url, CURLUPART_PATH);
  // An @ in the path means a / in the password. The user's name would then be taken for the host.
  if (!parsed || (scheme != "http" && scheme != "https") || text.find_first_of("?#") != std::string::npos ||
      contains(path, "@")) {
    // The text is not repeated, since it may contain a password.
    return Error{"--prometheus takes a URL",
                 "for example http://prometheus.example:9090; in a password, write / ? # @ % as %2F %3F %23 %40 %25"};
  }
  while (path.ends_with('/')) path.pop_back();
  CURL_API(url_set)(url.get(), CURLUPART_PATH, (path + "/api/v1/query").c_str(), 0);
  const std::string port = part_of(url, CURLUPART_PORT);
  TRY(check_tls_files(options, scheme));
  PrometheusClient client;
  client.options_ = options;
  client.has_password_ = !part_of(url, CURLUPART_USER).empty();
  if (options.token_file && client.has_password_)
    return Error{"--prometheus-token-file and a user in the URL exclude each other", "give one of them"};
  if (options.token_file) client.token_ = TRY(read_token(*options.token_file));
  client.query_url_ = part_of(url, CURLUPART_URL);
  client.origin_ = fmt::format("{}://{}{}{}", scheme, part_of(url, CURLUPART_HOST), port.empty() ? "" : ":", port);
  return client;
}

Error PrometheusClient::refusal(long status) const {
  const std::string answer =
      fmt::format("{} answered HTTP {}", origin_, status == 401 ? "401 Unauthorized" : "403 Forbidden");
  const std::string_view verb = status == 401 ? "does not accept" : "does not allow queries with";
  if (!token_.empty()) return {fmt::format("{}: it {} this token", answer, verb), "check --prometheus-token-file"};
  if (has_password_) {
    return {fmt::format("{}: it {} this user and password", answer, verb),
            "check them, or give a bearer token with --prometheus-token-file"};
  }
  return {answer + ": it wants credentials",
          "give a bearer token with --prometheus-token-file, or USER:PASSWORD@ in the URL"};
}

Result<std::vector<TimeSeries>> PrometheusClient::query(const std::string& expression, WallTime time) {
  const Duration timeout = options_.timeout.value_or(kDefaultPrometheusTimeout);
  const Error too_slow{fmt::format("{} timed out: its answers took more than {}", origin_, format_duration(timeout)),
                       "raise --prometheus-timeout"};
  if (waited_ >= timeout) return too_slow;
  const std::unique_ptr<CURL, void (*)(CURL*)> transfer(CURL_API(easy_init)(), CURL_API(easy_cleanup));
  const std::unique_ptr<char, void (*)(void*)> escaped(CURL_API(easy_escape)(transfer.get(), expression.c_str(), 0),
                                                       CURL_API(free));
  if (!transfer || !escaped) return Error{"cannot set up libcurl"};
  const std::string form = fmt::format("query={}&time={:.3f}", escaped.get(), to_unix_seconds(time));
  const std::string url = form.size() <= kMaxFormInUrl ? query_url_ + '?' + form : query_url_;
  AnswerBody body{options_.max_answer_bytes};
  const auto set = [&](CURLoption option, auto value) { CURL_API(easy_setopt)(transfer.get(), option, value); };
  set(CURLOPT_URL, url.c_str());
  if (form.size() > kMaxFormInUrl) set(CURLOPT_POSTFIELDS, form.c_str());
  set(CURLOPT_PROXY, "");  // Ignore http_proxy and the like.
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  const Duration left = std::min<Duration>(timeout - waited_, 24h);
  set(CURLOPT_TIMEOUT_MS, static_cast<long>(std::chrono::ceil<std::chrono::milliseconds>(left).count()));
#if LIBCURL_VERSION_NUM >= 0x075700
  set(CURLOPT_QUICK_EXIT, 1L);  // Do not wait past the timeout for a name server.
#endif
  set(CURLOPT_ACCEPT_ENCODING, "gzip");
  set(CURLOPT_WRITEFUNCTION, append_to_body);
  set(CURLOPT_WRITEDATA, &body);
  // The release's own libcurl does not know where this distribution keeps its CAs.
  for (const char* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"}) {
    if (::access(file, R_OK) == 0) set(CURLOPT_CAINFO, file);
  }
  // The curl program reads these variables, but libcurl does not.
  if (const std::string_view file = environment("SSL_CERT_FILE"); !file.empty())
    set(CURLOPT_CAINFO, std::string(file).c_str());
  if (const std::string_view folder = environment("SSL_CERT_DIR"); !folder.empty())
    set(CURLOPT_CAPATH, std::string(folder).c_str());
  if (options_.ca_file) set(CURLOPT_CAINFO, options_.ca_file->c_str());
  if (options_.certificate_file) set(CURLOPT_SSLCERT, options_.certificate_file->c_str());
  if (options_.key_file) set(CURLOPT_SSLKEY, options_.key_file->c_str());
  set(CURLOPT_KEYPASSWD, "");  // Otherwise OpenSSL asks for one on the terminal.
  if (!token_.empty()) {
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, token_.c_str());
  }

  const MonoTime started = mono_now();
  const CURLcode code = CURL_API(easy_perform)(transfer.get());
  waited_ += mono_now() - started;
  // libcurl rounds its times, and can give up a moment early.
  if (code == CURLE_OPERATION_TIMEDOUT && waited_ + 100ms >= timeout) return too_slow;
  long status = 0;
  CURL_API(easy_getinfo)(transfer.get(), CURLINFO_RESPONSE_CODE, &status);
  if (status == 401 || status == 403) return refusal(status);
  if (code != CURLE_OK) return transfer_error(origin_, code, options_);
  Result<std::vector<TimeSeries>> series = parse_query_answer(body.text);
  if (series) return series;
  // A proxy's error can repeat the request's headers.
  const bool shows_token = !token_.empty() && contains(series.error().message, token_.substr(0, 8));
  return (shows_token ? Error{"the query failed"} : series.error())
      .within(fmt::format("{} (HTTP {})", origin_, status));
}

Result<std::vector<std::vector<TimeSeries>>> PrometheusClient::query_all(const std::vector<std::string>& expressions,
                                                                         WallTime time) {
  std::vector<std::vector<TimeSeries>> answers(expressions.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&](PrometheusClient own) -> Status {
    for (std::size_t i = next++; i < expressions.size(); i = next++) answers[i] = TRY(own.query(expressions[i], time));
    return {};
  };
  const MonoTime started = mono_now();
  std::array<std::future<Status>, kQueriesAtOnce> workers;
  for (std::future<Status>& worker : workers) worker = std::async(std::launch::async, work, *this);
  for (std::future<Status>& worker : workers) TRY(worker.get());
  waited_ += mono_now() - started;
  return answers;
}

}  // namespace rdmatop::fleet
