#pragma once

#include <map>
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
};

/// The instant queries of Prometheus's HTTP API. It contacts only the given server: no redirects and no proxy.
class PrometheusClient {
 public:
  /// "http[s]://[USER:PASSWORD@]HOST[:PORT][/PREFIX]"
  static Result<PrometheusClient> at(std::string_view text);

  Result<std::vector<TimeSeries>> query(const std::string& expression, WallTime time) const;

 private:
  std::string query_url_;  ///< May contain a password, so it is never printed.
  std::string origin_;     ///< SCHEME://HOST[:PORT], for messages.
};

/// The body of an answer to a query.
Result<std::vector<TimeSeries>> parse_query_answer(std::string_view body);
/// `text` as a quoted PromQL string.
std::string promql_string(std::string_view text);

}  // namespace rdmatop::fleet
