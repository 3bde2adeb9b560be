#include "core/qp.hpp"

namespace rdmatop {

std::vector<QpCount> count_by_type_and_state(const std::vector<Qp>& qps) {
  std::array<std::array<std::uint64_t, kEnumNames<QpState>.size()>, kEnumNames<QpType>.size()> tally{};
  for (const Qp& qp : qps) ++tally[static_cast<std::size_t>(qp.type)][static_cast<std::size_t>(qp.state)];
  std::vector<QpCount> counts;
  for (const QpType type : all_of_enum<QpType>()) {
    for (const QpState state : all_of_enum<QpState>()) {
      const std::uint64_t count = tally[static_cast<std::size_t>(type)][static_cast<std::size_t>(state)];
      if (count > 0) counts.push_back({type, state, count});
    }
  }
  return counts;
}

}  // namespace rdmatop
