#include "collector/trace/traced_qps.hpp"

namespace rdmatop::collector {
namespace {

bool may_have_a_peer(const Qp& qp) {
  const bool connects =
      qp.type == QpType::Rc || qp.type == QpType::Uc || qp.type == QpType::XrcIni || qp.type == QpType::XrcTgt;
  return connects && qp.port && qp.state != QpState::Reset && qp.state != QpState::Init;
}

}  // namespace

void TracedQps::add(Entry entry) {
  // Twice the max_qp of a ConnectX-6. A process that falsifies its requests must not use up our memory.
  constexpr std::size_t kMaxQps = 524'288;
  const std::uint32_t qpn = entry.qp.qpn;
  remove(qpn);
  if (entries_.size() == kMaxQps) return;
  if (const Entry* replaced = entry.handle ? find(*entry.handle) : nullptr) remove(replaced->qp.qpn);
  if (entry.handle) by_handle_[*entry.handle] = qpn;
  devx_qps_ += entry.qp.is_devx() ? 1 : 0;
  const std::uint64_t address = std::exchange(entry.address, 0);
  set_address(entries_[qpn] = std::move(entry), address);
  ++comings_and_goings_;
  changed_ = true;
}

void TracedQps::remove(std::uint32_t qpn) {
  Entry* entry = find(qpn);
  if (entry == nullptr) return;
  if (entry->handle) by_handle_.erase(*entry->handle);
  set_address(*entry, 0);
  devx_qps_ -= entry->qp.is_devx() ? 1 : 0;
  entries_.erase(qpn);
  ++comings_and_goings_;
  changed_ = true;
}

void TracedQps::set_path(Entry& entry, std::optional<std::uint32_t> remote_qpn, std::shared_ptr<const QpPath> path) {
  changed_ = changed_ || entry.qp.path != path || entry.qp.remote_qpn != remote_qpn;
  if (path && path->port) entry.qp.port = path->port;
  entry.qp.remote_qpn = path ? remote_qpn : std::nullopt;
  entry.qp.path = std::move(path);
  entry.in_doubt = false;
}

void TracedQps::set_address(Entry& entry, std::uint64_t address) {
  if (find_by_address(entry.address) == &entry) by_address_.erase(entry.address);
  entry.address = address;
  if (address != 0) by_address_[address] = entry.qp.qpn;
}

TracedQps::Entry* TracedQps::find(std::uint32_t qpn) {
  const auto found = entries_.find(qpn);
  return found != entries_.end() ? &found->second : nullptr;
}

TracedQps::Entry* TracedQps::find(Handle handle) {
  const auto found = by_handle_.find(handle);
  return found != by_handle_.end() ? find(found->second) : nullptr;
}

TracedQps::Entry* TracedQps::find_by_address(std::uint64_t address) {
  const auto found = by_address_.find(address);
  return found != by_address_.end() ? find(found->second) : nullptr;
}

std::vector<std::uint32_t> TracedQps::numbers_in_file(std::uint64_t file) const {
  std::vector<std::uint32_t> numbers;
  for (auto each = by_handle_.lower_bound({file, 0}); each != by_handle_.end() && each->first.first == file; ++each)
    numbers.push_back(each->second);
  return numbers;
}

std::set<int> TracedQps::pids() const {
  std::set<int> pids;
  for (const auto& [qpn, entry] : entries_) {
    if (entry.qp.pid) pids.insert(*entry.qp.pid);
  }
  return pids;
}

void TracedQps::remove_owner(int pid) {
  for (auto each = entries_.begin(); each != entries_.end();) {
    const Qp& qp = (each++)->second.qp;
    if (qp.pid == pid) remove(qp.qpn);
  }
}

void TracedQps::lost_events() {
  list_wanted_ = true;
  for (auto& [qpn, entry] : entries_) entry.in_doubt = true;
}

bool TracedQps::needs_listing(std::uint64_t total) {
  const std::int64_t difference =
      static_cast<std::int64_t>(total) - static_cast<std::int64_t>(entries_.size() - devx_qps_);
  const std::pair comparison(difference, comings_and_goings_);
  // While QPs come and go, the two counts are never of the same moment.
  if (std::exchange(last_comparison_, comparison) == comparison) {
    if (!usual_difference_ && comings_and_goings_ == comings_and_goings_when_listed_) usual_difference_ = difference;
    list_wanted_ = list_wanted_ || usual_difference_ != difference;
  }
  return list_wanted_;
}

std::vector<Qp> TracedQps::merge(const QpTable& listed) {
  for (auto each = entries_.begin(); each != entries_.end();) {
    const Entry& entry = (each++)->second;
    if (!entry.qp.is_devx() && entry.known_at <= listed.oldest_read_at && listed.find(entry.qp.qpn) == nullptr)
      remove(entry.qp.qpn);
  }
  std::vector<Qp> to_ask;
  for (const Qp& qp : listed.qps) {
    Entry* entry = find(qp.qpn);
    if (qp.qpn <= 1 || (entry != nullptr && entry->known_at > listed.oldest_read_at)) continue;
    if (entry == nullptr || entry->qp.is_devx() || (qp.pid && entry->qp.pid && qp.pid != entry->qp.pid)) {
      add({{.qpn = qp.qpn, .port = qp.port, .type = qp.type, .pid = qp.pid, .kernel_module = qp.kernel_module},
           listed.oldest_read_at});
      entry = find(qp.qpn);
    }
    if (entry == nullptr) continue;
    // The calls of an older QP, and lost events, can have connected it anew.
    const bool may_differ = !entry->handle || entry->in_doubt;
    if (may_differ && (!may_have_a_peer(qp) || (qp.remote_qpn && qp.remote_qpn != entry->qp.remote_qpn)))
      set_path(*entry, {}, nullptr);
    const auto& path = entry->qp.path;
    const bool lacks_timeout = path && !path->timeout && qp.type == QpType::Rc && qp.state == QpState::Rts;
    if (may_have_a_peer(qp) && (!path || lacks_timeout || entry->in_doubt)) to_ask.push_back(qp);
  }
  list_wanted_ = false;
  usual_difference_.reset();
  last_comparison_.reset();
  comings_and_goings_when_listed_ = comings_and_goings_;
  return to_ask;
}

std::shared_ptr<const QpTable> TracedQps::table(MonoTime now) {
  // Each new table is also written to a recording.
  constexpr Duration kPausePerQp = 100us;
  if (table_ &&
      (!changed_ || now - table_->newest_read_at < kPausePerQp * std::min(entries_.size(), table_->qps.size())))
    return table_;
  auto table =
      std::make_shared<QpTable>(QpTable{.complete = true, .coverage = 1, .oldest_read_at = now, .newest_read_at = now});
  table->qps.reserve(entries_.size());
  devx_by_pid_.clear();
  for (const auto& [qpn, entry] : entries_) {
    table->qps.push_back(entry.qp);
    if (entry.qp.is_devx()) ++devx_by_pid_[entry.qp.pid];
  }
  changed_ = false;
  return table_ = std::move(table);
}

}  // namespace rdmatop::collector
