#include "fleet/prometheus_client.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <cstdlib>
#include <memory>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "os/shared_library.hpp"

namespace rdmatop::fleet {
namespace {

// Our choice: a slow Prometheus must not delay a verdict for long.
constexpr long kConnectSeconds = 3;
constexpr long kAnswerSeconds = 10;
constexpr std::size_t kMaxAnswerBytes = std::size_t{8} << 20;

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

/// Taking fewer bytes than were offered stops the transfer.
std::size_t append_to_body(char* bytes, std::size_t /*always_1*/, std::size_t count, void* body) {
  return static_cast<std::string*>(body)->append(bytes, count).size() <= kMaxAnswerBytes ? count : 0;
}

Error transfer_error(const std::string& origin, CURLcode code) {
  switch (code) {
    case CURLE_WRITE_ERROR: return {origin + " answered with more than 8 MiB"};
    case CURLE_COULDNT_CONNECT: return {"cannot connect to " + origin};
    case CURLE_OPERATION_TIMEDOUT:
      return {fmt::format("{} timed out ({} s to connect, {} s to answer)", origin, kConnectSeconds, kAnswerSeconds)};
    case CURLE_PEER_FAILED_VERIFICATION:
      return {fmt::format("the certificate of {} is not trusted", origin), "set SSL_CERT_FILE to the file of its CA"};
    default: return {fmt::format("cannot query {}: {}", origin, CURL_API(easy_strerror)(code))};
  }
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

Result<PrometheusClient> PrometheusClient::at(std::string_view text) {
  TRY(libcurl().status());
  const Url url(CURL_API(url)(), CURL_API(url_cleanup));
  const bool parsed = CURL_API(url_set)(url.get(), CURLUPART_URL, std::string(text).c_str(), 0) == CURLUE_OK;
  const std::string scheme = part_of(url, CURLUPART_SCHEME);
  std::string path = part_of(url, CURLUPART_PATH);
  // An @ in the path means a / in the password. The user's name would then be taken for the host.
  if (!parsed || (scheme != "http" && scheme != "https") || text.find_first_of("?#") != std::string_view::npos ||
      contains(path, "@")) {
    // The text is not repeated, since it may contain a password.
    return Error{"--prometheus takes a URL",
                 "for example http://prometheus.example:9090; in a password, write / ? # @ % as %2F %3F %23 %40 %25"};
  }
  while (path.ends_with('/')) path.pop_back();
  CURL_API(url_set)(url.get(), CURLUPART_PATH, (path + "/api/v1/query").c_str(), 0);
  const std::string port = part_of(url, CURLUPART_PORT);
  PrometheusClient client;
  client.query_url_ = part_of(url, CURLUPART_URL);
  client.origin_ = fmt::format("{}://{}{}{}", scheme, part_of(url, CURLUPART_HOST), port.empty() ? "" : ":", port);
  return client;
}

Result<std::vector<TimeSeries>> PrometheusClient::query(const std::string& expression, WallTime time) const {
  const std::unique_ptr<CURL, void (*)(CURL*)> transfer(CURL_API(easy_init)(), CURL_API(easy_cleanup));
  const std::unique_ptr<char, void (*)(void*)> escaped(CURL_API(easy_escape)(transfer.get(), expression.c_str(), 0),
                                                       CURL_API(free));
  if (!transfer || !escaped) return Error{"cannot set up libcurl"};
  const std::string url = fmt::format("{}?query={}&time={:.3f}", query_url_, escaped.get(), to_unix_seconds(time));
  std::string body;
  const auto set = [&](CURLoption option, auto value) { CURL_API(easy_setopt)(transfer.get(), option, value); };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROXY, "");  // Ignore http_proxy and the like.
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  set(CURLOPT_TIMEOUT, kAnswerSeconds);
  set(CURLOPT_ACCEPT_ENCODING, "gzip");
  set(CURLOPT_WRITEFUNCTION, append_to_body);
  set(CURLOPT_WRITEDATA, &body);
  // The curl program reads these variables, but libcurl does not.
  if (const char* file = std::getenv("SSL_CERT_FILE"); file != nullptr && *file != '\0') set(CURLOPT_CAINFO, file);
  if (const char* folder = std::getenv("SSL_CERT_DIR"); folder != nullptr && *folder != '\0')
    set(CURLOPT_CAPATH, folder);

  if (const CURLcode code = CURL_API(easy_perform)(transfer.get()); code != CURLE_OK)
    return transfer_error(origin_, code);
  long status = 0;
  CURL_API(easy_getinfo)(transfer.get(), CURLINFO_RESPONSE_CODE, &status);
  Result<std::vector<TimeSeries>> series = parse_query_answer(body);
  return series ? series : series.error().within(fmt::format("{} (HTTP {})", origin_, status));
}

}  // namespace rdmatop::fleet
