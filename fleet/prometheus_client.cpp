#include "fleet/prometheus_client.hpp"

#include <fmt/core.h>
#include <httplib.h>
#include <re2/re2.h>

#include <nlohmann/json.hpp>

#include "core/text.hpp"

namespace rdmatop::fleet {
namespace {

constexpr std::chrono::seconds kConnectDeadline = 3s;
constexpr std::chrono::seconds kAnswerDeadline = 10s;
constexpr std::size_t kLargestAnswer = std::size_t{8} << 20;

void add_sample(const nlohmann::json& sample, TimeSeries& series) {
  constexpr double kLatestSecond = 9e9;
  const double seconds = sample.at(0).get<double>();
  const auto value = parse_double(sample.at(1).get<std::string>());
  if (value && seconds >= 0 && seconds < kLatestSecond)
    series.samples.emplace_back(WallTime(from_seconds(seconds)), *value);
}

Error transport_error(const std::string& origin, httplib::Error error) {
  switch (error) {
    case httplib::Error::Read:
    case httplib::Error::Canceled:
      return {fmt::format("{} hung up or gave no answer within {} s", origin, kAnswerDeadline.count())};
    case httplib::Error::SSLConnection: return {fmt::format("the TLS handshake with {} failed", origin)};
    case httplib::Error::SSLServerVerification:
      return {fmt::format("the certificate of {} is not trusted", origin), "name its CA in SSL_CERT_FILE"};
    default: return {"cannot connect to " + origin};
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

Result<PrometheusClient> PrometheusClient::at(std::string_view url) {
  static const RE2 shape(
      R"((https?://)(?:([^:@/]*):([^/]*)@)?((?:\w[\w.-]*|\[[[:xdigit:]:.]+\])(?::(\d{1,5}))?)(/[\w./~%-]*)?)");
  PrometheusClient client;
  std::string host, port;
  if (!RE2::FullMatch(std::string(url), shape, &client.origin_, &client.user_, &client.password_, &host, &port,
                      &client.prefix_) ||
      parse_unsigned(port).value_or(0) > UINT16_MAX) {
    // The text is not repeated, since it may hold a password.
    return Error{"--prometheus takes a URL", "for example http://prometheus.example:9090"};
  }
  client.origin_ += host;
  while (client.prefix_.ends_with('/')) client.prefix_.pop_back();
  return client;
}

Result<std::vector<TimeSeries>> PrometheusClient::query(const std::string& expression, WallTime time) const {
  httplib::Client client(origin_);
  client.set_connection_timeout(kConnectDeadline);
  client.set_read_timeout(kAnswerDeadline);
  client.set_write_timeout(kAnswerDeadline);
  if (!user_.empty()) client.set_basic_auth(user_, password_);

  const MonoTime deadline = mono_now() + kAnswerDeadline;
  std::string body;
  const httplib::Params form{{"query", expression}, {"time", fmt::format("{:.3f}", to_unix_seconds(time))}};
  const httplib::Result answer =
      client.Get(prefix_ + "/api/v1/query", form, {}, [&](const char* bytes, std::size_t size) {
        body.append(bytes, size);
        return body.size() <= kLargestAnswer && mono_now() < deadline;
      });
  if (body.size() > kLargestAnswer) return Error{fmt::format("{} answered with more than 8 MiB", origin_)};
  if (!answer) return transport_error(origin_, answer.error());
  Result<std::vector<TimeSeries>> series = parse_query_answer(body);
  return series ? series : series.error().within(fmt::format("{} (HTTP {})", origin_, answer->status));
}

}  // namespace rdmatop::fleet
