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

/// The instant queries of Prometheus's HTTP API. It follows no redirect, so it contacts the given server alone.
class PrometheusClient {
 public:
  /// "http[s]://[USER:PASSWORD@]HOST[:PORT][/PREFIX]"
  static Result<PrometheusClient> at(std::string_view url);

  Result<std::vector<TimeSeries>> query(const std::string& expression, WallTime time) const;

 private:
  std::string origin_, prefix_, user_, password_;
};

/// The body of an answer to a query.
Result<std::vector<TimeSeries>> parse_query_answer(std::string_view body);
/// A PromQL string that stands for `text`.
std::string promql_string(std::string_view text);

}  // namespace rdmatop::fleet
