#pragma once

#include <prometheus/metric_family.h>

#include <cstddef>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "catalog/metrics.hpp"

namespace rdmatop::exporters {

/// In the order of MetricSpec::labels. Raw text is fine: each value is made printable.
using LabelValues = std::initializer_list<std::string_view>;

/// The series of one page. A family without a series is not on it.
class Families {
 public:
  /// An empty label is left out, unless `keep_empty` is set.
  prometheus::ClientMetric& add_series(const MetricSpec& spec, LabelValues labels, bool keep_empty = false);
  void add(const MetricSpec& spec, LabelValues labels, double value);

  template <class Number>
  void add(Metric metric, LabelValues labels, Number value) {
    add(spec_of(metric), labels, static_cast<double>(value));
  }
  /// An unknown value has no series.
  template <class Number>
  void add(Metric metric, LabelValues labels, std::optional<Number> value) {
    if (value) add(metric, labels, *value);
  }

  std::size_t size() const { return size_; }
  /// In the text exposition format, ordered by name.
  std::string serialize() &&;

 private:
  std::map<std::string_view, prometheus::MetricFamily> families_;
  std::size_t size_ = 0;
};

/// A number as a label's value; empty where it is unknown.
template <class Number>
std::string number_label(std::optional<Number> number) {
  return number ? std::to_string(*number) : std::string();
}

}  // namespace rdmatop::exporters
