#include "catalog/counter_table.hpp"

#include <string>
#include <unordered_map>
#include <vector>

namespace rdmatop {
namespace {

/// Every row under each name that it stands for, in the table's order.
class CounterIndex {
 public:
  CounterIndex() {
    for (const CounterSpec& spec : counter_table()) {
      const std::size_t hole = spec.name.find("{}");
      if (hole == std::string_view::npos) {
        rows_[std::string(spec.name)].push_back({.spec = &spec});
        continue;
      }
      for (int priority = 0; priority < kPriorities; ++priority) {
        rows_[std::string(spec.name).replace(hole, 2, std::to_string(priority))].push_back({&spec, priority});
      }
    }
  }

  std::span<const CounterMatch> named(std::string_view name) const {
    const auto found = rows_.find(name);
    return found == rows_.end() ? std::span<const CounterMatch>() : found->second;
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::unordered_map<std::string, std::vector<CounterMatch>, Hash, std::equal_to<>> rows_;
};

}  // namespace

CounterMatch find_counter_spec(std::string_view driver, CounterGroup group, std::string_view name) {
  // Never freed: a worker that was stuck in a read may come back while the process exits.
  static const CounterIndex& index = *new CounterIndex;
  CounterMatch fallback;
  for (const CounterMatch& match : index.named(name)) {
    if (match.spec->group != group) continue;
    if (match.spec->driver == driver) return match;
    if (fallback.spec == nullptr && (match.spec->driver.empty() || driver.empty())) fallback = match;
  }
  return fallback;
}

bool is_saturated(const CounterSpec& spec, std::uint64_t value) {
  return spec.behaviour == CounterBehaviour::Saturates && value == ~std::uint64_t{0} >> (64 - spec.bits);
}

}  // namespace rdmatop
