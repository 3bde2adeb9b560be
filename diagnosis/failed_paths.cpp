#include "diagnosis/failed_paths.hpp"

#include <algorithm>

namespace rdmatop::diagnosis {

std::size_t FailedPaths::End::others() const {
  const auto only_peer = [this](std::string_view host) { return !reporters.contains(host); };
  return reporters.size() + static_cast<std::size_t>(std::count_if(peers.begin(), peers.end(), only_peer));
}

FailedPaths::FailedPaths(const std::vector<FailedPath>& errors) {
  const auto note = [](NameSet& names, std::string_view name) {
    if (!name.empty()) names.insert(name);
  };
  for (const FailedPath& each : errors) {
    if (each.reporter.empty() || each.peer.empty() || each.reporter == each.peer) continue;
    End& near = ends_[each.reporter];
    End& far = ends_[each.peer];
    if (near.peers.insert(each.peer).second && !near.reporters.contains(each.peer)) ++count_;
    far.reporters.insert(each.reporter);
    note(near.devices, each.device);
    note(far.devices, each.peer_device);
    note(far.far_devices, each.device);
  }
}

const FailedPaths::End* FailedPaths::end_of(std::string_view host) const {
  const auto found = ends_.find(host);
  return found == ends_.end() ? nullptr : &found->second;
}

std::vector<std::string_view> FailedPaths::common_ends() const {
  constexpr std::size_t kMaxCommonEnds = 3;
  constexpr std::size_t kPathsBeyondChance = 5;
  std::vector<std::pair<std::size_t, std::string_view>> ranked;
  ranked.reserve(ends_.size());
  for (const auto& [host, end] : ends_) ranked.emplace_back(end.others(), host);
  std::stable_sort(ranked.begin(), ranked.end(), [](const auto& a, const auto& b) { return a.first > b.first; });

  std::vector<std::string_view> leaders;
  for (std::size_t i = 0; i < kMaxCommonEnds && i + 1 < ranked.size(); ++i) {
    leaders.push_back(ranked[i].second);
    if (ranked[i].first >= kPathsBeyondChance && ranked[i].first > 2 * ranked[i + 1].first + 1) return leaders;
  }
  if (ranked.size() < 3) return {};
  const std::size_t most = ranked[0].first;
  const bool on_most_paths = most > ranked[1].first && most * 3 >= count_ * 2;
  return on_most_paths ? std::vector{ranked[0].second} : std::vector<std::string_view>();
}

}  // namespace rdmatop::diagnosis
