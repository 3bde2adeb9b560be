#include "triage/hangs/plain_data.hpp"

#include <fmt/format.h>

#include <charconv>

#include "core/units.hpp"

namespace rdmatop::triage {

PlainData::Value PlainData::add_text(std::string_view text) {
  const Value value{Kind::Text, static_cast<std::uint32_t>(text.size()), static_cast<std::int64_t>(texts_.size())};
  texts_ += text;
  return value;
}

PlainData::Value PlainData::add_container(Kind kind) {
  containers_.emplace_back();
  return {kind, 0, static_cast<std::int64_t>(containers_.size() - 1)};
}

void PlainData::append(Value container, std::span<const Value> items) {
  std::vector<Value>& stored = containers_[container.number];
  stored.insert(stored.end(), items.begin(), items.end());
}

std::span<const PlainData::Value> PlainData::items(Value container) const {
  return container.has_items() ? containers_[container.number] : std::span<const Value>();
}

std::span<const PlainData::Value> PlainData::list(Value value) const {
  return value.kind == Kind::List ? items(value) : std::span<const Value>();
}

std::string_view PlainData::text(Value value) const {
  return value.kind == Kind::Text ? std::string_view(texts_).substr(value.number, value.size) : std::string_view();
}

PlainData::Value PlainData::find(Value dictionary, std::string_view key) const {
  if (dictionary.kind != Kind::Dictionary) return {};
  const std::span<const Value> pairs = items(dictionary);
  for (std::size_t i = 0; i + 1 < pairs.size(); i += 2) {
    if (pairs[i].size == key.size() && text(pairs[i]) == key) return pairs[i + 1];
  }
  return {};
}

std::optional<std::int64_t> PlainData::integer(Value value) const {
  if (value.kind == Kind::Integer) return value.number;
  const std::string_view digits = text(value);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return error == std::errc() && end == digits.data() + digits.size() ? std::optional(number) : std::nullopt;
}

Error too_many_values() { return {fmt::format("it has more than {} values", format_count(kMaxPlainValues))}; }

Error nested_too_deeply() { return {fmt::format("it is nested more than {} deep", kMaxPlainDepth)}; }

}  // namespace rdmatop::triage
