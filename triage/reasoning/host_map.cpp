#include "triage/reasoning/host_map.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace rdmatop::triage {

HostMap::HostMap(const LogSummary& logs, AddressBook book) : book_(std::move(book)), host_of_file_(logs.inputs.size()) {
  std::vector<bool> shared_file(logs.inputs.size());
  for (std::size_t role = 0; role < static_cast<std::size_t>(Role::Count); ++role) {
    for (const Group& group : logs.groups(static_cast<Role>(role))) {
      // A launcher's report names the host that it is about, which need not be one that wrote anything.
      if (group.facts.host.empty() || !group.facts.prefixed) continue;
      learn(group);
      std::string_view& sole = host_of_file_[group.place.file];
      if (!sole.empty() && sole != group.facts.host) shared_file[group.place.file] = true;
      sole = group.facts.host;
    }
  }
  learn_ranks(logs);
  for (std::size_t file = 0; file < host_of_file_.size(); ++file) {
    // The only file of a job is everybody's, even if just one host signed its lines.
    if (shared_file[file] || host_of_file_.size() == 1) {
      host_of_file_[file] = {};
    } else if (host_of_file_[file].empty()) {
      host_of_file_[file] = host_in_path(logs.inputs[file].path);
    }
  }
}

void HostMap::learn(const Group& group) {
  const Facts& facts = group.facts;
  constexpr auto kLogs = AddressBook::Origin::Logs;
  hosts_.insert(facts.host);
  if (facts.role == Role::Address || facts.role == Role::Devices) book_.add(facts.peer, facts.host, "", kLogs);
  book_.add(facts.local_gid, facts.host, facts.device, kLogs);
  if (facts.label != facts.host) book_.add(facts.label, facts.host, "", kLogs);
}

/// Each communicator numbers its ranks anew. Launchers count as the largest does.
void HostMap::learn_ranks(const LogSummary& logs) {
  const auto size_of = [](const Group& group) { return parse_unsigned(group.facts.value).value_or(0); };
  std::uint64_t largest = 0;
  for (const Group& group : logs.groups(Role::Rank)) largest = std::max(largest, size_of(group));
  for (const Group& group : logs.groups(Role::Rank)) {
    if (!group.facts.rank || group.facts.host.empty() || size_of(group) != largest) continue;
    hosts_.insert(group.facts.host);
    std::string_view& host = host_of_rank_.try_emplace(*group.facts.rank, group.facts.host).first->second;
    if (host != group.facts.host) host = {};
  }
}

/// "node417.dmesg", "logs/node417/kern.log", "dmesg-node417.txt"
std::string_view HostMap::host_in_path(std::string_view path) const {
  constexpr std::string_view kSeparators = "/._-";
  std::string_view best;
  for (std::size_t start = 0; start < path.size(); ++start) {
    if (start > 0 && kSeparators.find(path[start - 1]) == std::string_view::npos) continue;
    for (std::size_t end = start; end < path.size() && path[end] != '/';) {
      end = std::min(path.find_first_of(kSeparators, end + 1), path.size());
      const auto known = hosts_.find(path.substr(start, end - start));
      if (known != hosts_.end() && known->size() >= best.size()) best = *known;
    }
  }
  return best;
}

std::string_view HostMap::name_of_host(std::string_view name_or_address) const {
  if (const AddressOwner* known = book_.find(name_or_address)) return known->host;
  if (is_address(name_or_address)) return name_or_address;
  const std::string_view name = short_host_name(name_or_address);
  if (const AddressOwner* known = book_.find(name)) return known->host;
  // Sites name a host's other interfaces after it: node417-ib.
  const auto stem = hosts_.find(name.substr(0, name.rfind("-ib")));
  return stem != hosts_.end() && !hosts_.contains(name) ? *stem : name;
}

std::string_view HostMap::author_of(const Group& group) const {
  const Facts& facts = group.facts;
  if (!facts.host.empty()) return facts.host;
  if (!facts.label.empty() && (!is_task_number(facts.label) || book_.find(facts.label) != nullptr)) {
    return name_of_host(facts.label);
  }
  if (const AddressOwner* known = book_.find(facts.local_gid)) return known->host;
  if (facts.rank) {
    if (const auto known = host_of_rank_.find(*facts.rank); known != host_of_rank_.end()) return known->second;
  }
  return host_of_file_[group.place.file];
}

HostDevice HostMap::peer_of(const Group& group) const {
  const Facts& facts = group.facts;
  HostDevice peer{facts.peer.empty() ? facts.peer : name_of_host(facts.peer), facts.peer_device};
  if (const AddressOwner* known = book_.find(facts.remote_gid)) {
    if (peer.host.empty() || is_address(peer.host)) peer.host = known->host;
    if (peer.host == known->host && peer.device.empty()) peer.device = known->device;
  }
  if (peer.host.empty()) peer.host = facts.remote_gid.substr(facts.remote_gid.starts_with("::ffff:") ? 7 : 0);
  return peer;
}

}  // namespace rdmatop::triage
