#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "core/time.hpp"

namespace rdmatop::fleet {

struct TimeSeries {
  std::map<std::string, std::string, std::less<>> labels;
  std::vector<std::pair<WallTime, double>> samples;  ///< At least one, the oldest first.

  /// Empty where there is no such label.
  std::string label(std::string_view name) const;
  double value() const { return samples.back().second; }
};

struct PrometheusOptions {
  std::optional<std::string> url;   ///< "http[s]://[USER:PASSWORD@]HOST[:PORT][/PREFIX]"
  std::optional<Duration> timeout;  ///< For all queries together.
  std::optional<std::string> token_file, certificate_file, key_file, ca_file;
  std::size_t max_answer_bytes = std::size_t{8} << 20;
};

inline constexpr Duration kDefaultPrometheusTimeout = 30s;

/// The instant queries of Prometheus's HTTP API. It contacts only the given server: no redirects and no proxy.
class PrometheusClient {
 public:
  /// Reads the token and checks the other files, but does not contact the server.
  static Result<PrometheusClient> create(const PrometheusOptions& options);

  Result<std::vector<TimeSeries>> query(const std::string& expression, WallTime time);
  /// Several at a time. The answers are in the order of the expressions.
  Result<std::vector<std::vector<TimeSeries>>> query_all(const std::vector<std::string>& expressions, WallTime time);

 private:
  Error refusal(long status) const;

  PrometheusOptions options_;
  Duration waited_{};
  std::string token_;
  bool has_password_ = false;
  std::string query_url_;  ///< May contain a password, so it is never printed.
  std::string origin_;     ///< SCHEME://HOST[:PORT], for messages.
};

/// The body of an answer to a query.
Result<std::vector<TimeSeries>> parse_query_answer(std::string_view body);
/// `text` as a quoted PromQL string.
std::string promql_string(std::string_view text);
/// The regular expression that matches only `text`.
std::string promql_literal(std::string_view text);
/// `instance=~"a|b",` to go before other matchers; empty if they are too many to save the server any work.
std::string instance_matcher(const std::vector<std::string>& instances);
/// "[300s]"
std::string promql_range(Duration length);

}  // namespace rdmatop::fleet
