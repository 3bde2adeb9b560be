#include "exporters/prometheus/families.hpp"

#include <prometheus/text_serializer.h>

#include <vector>

#include "core/text.hpp"

namespace rdmatop::exporters {
namespace {

prometheus::MetricType library_type(MetricType type) {
  if (type == MetricType::Histogram) return prometheus::MetricType::Histogram;
  return type == MetricType::Counter ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
}

}  // namespace

prometheus::ClientMetric& Families::add_series(const MetricSpec& spec, LabelValues labels, bool keep_empty) {
  prometheus::MetricFamily& family = families_[spec.name];
  if (family.name.empty()) family = {spec.name, spec.help, library_type(spec.type), {}};
  prometheus::ClientMetric& series = family.metric.emplace_back();
  series.label.reserve(labels.size());
  const std::vector<std::string_view> label_names = words(spec.labels);
  std::size_t position = 0;
  for (const std::string_view value : labels) {
    const std::string_view name = label_names.at(position++);
    if (keep_empty || !value.empty()) series.label.push_back({std::string(name), printable(value)});
  }
  ++size_;
  return series;
}

void Families::add(const MetricSpec& spec, LabelValues labels, double value) {
  prometheus::ClientMetric& series = add_series(spec, labels);
  (spec.type == MetricType::Counter ? series.counter.value : series.gauge.value) = value;
}

std::string Families::serialize() && {
  std::vector<prometheus::MetricFamily> ordered;
  ordered.reserve(families_.size());
  for (auto& [name, family] : families_) ordered.push_back(std::move(family));
  return prometheus::TextSerializer().Serialize(ordered);
}

}  // namespace rdmatop::exporters
