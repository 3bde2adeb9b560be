#include "collector/trace/trace_state.hpp"

#include <algorithm>

#include "catalog/drivers.hpp"
#include "catalog/traced_verbs.hpp"
#include "catalog/verbs_codes.hpp"
#include "collector/trace/records.hpp"

namespace rdmatop::collector {
namespace {

TracedQps::Handle handle_of(const trace_record& record) { return {record.subject, record.handle}; }

void add_qp(TraceEvent& event, const TracedQps::Entry& entry) {
  event.qp = entry.qp;
  event.path = std::exchange(event.qp->path, nullptr);
  if (entry.qp.port) event.port = *entry.qp.port;
}

void add_devx_counts(const TracedQps& qps, Device& device) {
  std::uint64_t total = 0;
  for (const auto& [pid, count] : qps.devx_qps_by_pid()) {
    total += count;
    const auto owner = std::ranges::find(device.owners, pid, &Owner::pid);
    if (pid && owner != device.owners.end()) owner->devx_qps = count;
  }
  if (total > device.firmware.devx_qps.value_or(0)) device.firmware.devx_qps = total;
}

}  // namespace

TraceState::TraceState(AddressBook addresses, std::uint64_t page_bytes, EventHandler on_event, bool report_qps)
    : given_addresses_(std::move(addresses)),
      page_bytes_(page_bytes),
      on_event_(std::move(on_event)),
      report_qps_(report_qps) {}

std::shared_ptr<const QpPath> TraceState::shared_path(std::optional<QpPath> path) {
  if (!path) return nullptr;
  path->host.clear();
  path->device.clear();
  auto& shared = paths_[*path];
  if (shared) return shared;
  const std::string address = path->address();
  if (const auto own = own_addresses_.find(address); own != own_addresses_.end()) {
    std::tie(path->host, path->device) = std::tie(own->second.host, own->second.device);
  } else if (const AddressOwner* owner = given_addresses_.find(address)) {
    std::tie(path->host, path->device) = std::tie(owner->host, owner->device);
  }
  return shared = std::make_shared<const QpPath>(*std::move(path));
}

void TraceState::report(const TraceEvent& event) {
  if (on_event_) on_event_(event);
}

void TraceState::keep(const TraceEvent& event) {
  // Enough for 8 processes on each of 8 NICs.
  constexpr std::size_t kMaxKept = 64;
  const auto earlier = std::ranges::find_if(recent_, [&](const TraceEvent& other) { return is_repeat(other, event); });
  const std::uint64_t repeats = earlier != recent_.end() ? earlier->count : 0;
  if (earlier != recent_.end()) recent_.erase(earlier);
  recent_.emplace_back(event).count += repeats;
  if (recent_.size() <= kMaxKept) return;
  const auto harmless = std::ranges::find_if_not(recent_, is_fault);
  recent_.erase(harmless != recent_.end() ? harmless : recent_.begin());
}

void TraceState::report_connection(const std::string& device, TracedQps::Entry& entry, WallTime at) {
  if (!report_qps_ || !entry.qp.path || !entry.creator || std::exchange(entry.connection_reported, true)) return;
  TraceEvent event{.at = at, .kind = TraceEventKind::QpConnected, .device = device, .process = entry.creator};
  add_qp(event, entry);
  report(event);
}

void TraceState::report_connections(WallTime before) {
  for (; !unreported_.empty() && unreported_.front().at < before; unreported_.pop_front()) {
    const Unreported& oldest = unreported_.front();
    if (auto* entry = device(oldest.device).qps.find(oldest.qpn)) report_connection(oldest.device, *entry, oldest.at);
  }
}

void TraceState::apply_failure(const NamedRecord& named) {
  const trace_record& record = named.record;
  const auto verb = failed_verb(record);
  if (!verb || named.is_own) return;
  TraceEvent event{
      .at = named.at, .kind = TraceEventKind::VerbFailed, .device = named.device, .process = named.process};
  DeviceState& state = device(named.device);
  const bool names_a_qp = record.kind == TRACE_MODIFY_QP || record.kind == TRACE_DESTROY_QP;
  if (const auto* entry = names_a_qp ? state.qps.find(handle_of(record)) : nullptr) add_qp(event, *entry);
  const bool connects = (record.flags & TRACE_HAS_ADDRESS) != 0;
  if (connects) event.path = shared_path(path_after(record, nullptr));
  RefusalContext context = state.facts;
  context.page_bytes = page_bytes_;
  context.cgroup = named.cgroup ? &*named.cgroup : nullptr;
  event.failure = explain_failure(record, *verb, connects ? event.path.get() : nullptr, context);
  ++failures_[{named.device, event.failure->verb, event.failure->cause}];
  keep(event);
  report(event);
}

void TraceState::apply_modification(const NamedRecord& named) {
  const trace_record& record = named.record;
  TracedQps& qps = device(named.device).qps;
  TracedQps::Entry* entry = qps.find(handle_of(record));
  if (entry == nullptr) return qps.missed_a_change();
  const bool connects = (record.flags & TRACE_HAS_ADDRESS) != 0;
  qps.set_path(*entry, connects ? std::optional(record.remote_qpn & 0xffffff) : entry->qp.remote_qpn,
               shared_path(path_after(record, entry->qp.path.get())));
  if (connects && entry->qp.path) {
    entry->connection_reported = false;
    if (report_qps_) unreported_.push_back({named.at, named.device, entry->qp.qpn});
    for (TraceEvent& event : recent_) {
      if (event.failure && event.path && event.device == named.device && event.pid() == entry->qp.pid)
        event.failure->recovered = event.failure->recovered || event.path->address() == entry->qp.path->address();
    }
  }
  if ((record.flags & TRACE_TO_RTS) != 0) report_connection(named.device, *entry, named.at);
}

void TraceState::report_qp(TraceEventKind kind, const NamedRecord& named, const TracedQps::Entry* entry) {
  if (!report_qps_ || named.is_own) return;
  TraceEvent event{.at = named.at, .kind = kind, .device = named.device, .process = named.process};
  if (entry != nullptr) add_qp(event, *entry);
  event.count = entry != nullptr ? 1 : 0;
  report(event);
}

void TraceState::apply_creation(const NamedRecord& named) {
  const trace_record& record = named.record;
  TracedQps::Entry entry{requested_qp(record), MonoTime(Duration(record.time_ns)), handle_of(record),
                         record.notes.qp_address, named.is_own ? nullptr : named.process};
  if (named.process && named.process->pid != 0) entry.qp.pid = named.process->pid;
  report_qp(TraceEventKind::QpCreated, named, &entry);
  device(named.device).qps.add(std::move(entry));
}

void TraceState::apply_destruction(const NamedRecord& named) {
  TracedQps& qps = device(named.device).qps;
  TracedQps::Entry* entry = qps.find(handle_of(named.record));
  // Most DEVX objects are not QPs.
  if (entry == nullptr && (named.record.flags & TRACE_DEVX) != 0) return;
  if (entry != nullptr) report_connection(named.device, *entry, named.at);
  report_qp(TraceEventKind::QpDestroyed, named, entry);
  return entry != nullptr ? qps.remove(entry->qp.qpn) : qps.missed_a_change();
}

/// An open counts too: without kprobes no close is seen, until the kernel uses that file's address again.
void TraceState::apply_close(const NamedRecord& named) {
  TracedQps& qps = device(named.device).qps;
  const std::vector<std::uint32_t> numbers = qps.numbers_in_file(named.record.subject);
  TraceEvent event{
      .at = named.at, .kind = TraceEventKind::QpDestroyed, .device = named.device, .count = numbers.size()};
  for (const std::uint32_t qpn : numbers) {
    TracedQps::Entry& entry = *qps.find(qpn);
    report_connection(named.device, entry, named.at);
    // The last to close the file can be a child that inherited it.
    event.process = entry.creator;
    qps.remove(qpn);
  }
  if (report_qps_ && event.process && named.record.kind == TRACE_CLOSE) report(event);
}

void TraceState::apply_async_event(const trace_record& record, WallTime at) {
  const bool of_port = record.kind == TRACE_PORT_EVENT;
  TraceEvent event{.at = at, .kind = of_port ? TraceEventKind::PortEvent : TraceEventKind::QpEvent};
  event.async_event = static_cast<int>(record.handle & 0xff);
  const EventInfo* known = find_event(*event.async_event);
  for (auto& [name, state] : devices_) {
    const TracedQps::Entry* entry = of_port ? nullptr : state.qps.find_by_address(record.subject);
    if (of_port ? state.address != record.subject : entry == nullptr) continue;
    event.device = name;
    if (entry == nullptr) continue;
    add_qp(event, *entry);
    event.process = entry->creator;
    if (!event.process && entry->qp.pid) event.process = std::make_shared<Process>(Process{.pid = *entry->qp.pid});
  }
  if (of_port) {
    // A device that is still registering, or that was left out.
    if (event.device.empty()) return;
    if (known == nullptr || known->effect != EventEffect::Adapter) event.port = record.port;
    // Drivers send one change twice, and each GID of an address is a change.
    const bool just_seen = !recent_.empty() && is_repeat(recent_.back(), event) && event.at - recent_.back().at < 1s;
    if (just_seen) return;
  }
  if (known == nullptr || known->effect != EventEffect::None) keep(event);
  report(event);
}

void TraceState::apply(const NamedRecord& named) {
  if (named.record.error != 0) return apply_failure(named);
  switch (named.record.kind) {
    case TRACE_OPEN:
    case TRACE_CLOSE: return apply_close(named);
    case TRACE_CREATE_QP: return apply_creation(named);
    case TRACE_MODIFY_QP: return apply_modification(named);
    case TRACE_DESTROY_QP: return apply_destruction(named);
    case TRACE_QP_EVENT:
    case TRACE_PORT_EVENT: return apply_async_event(named.record, named.at);
    default: return;
  }
}

void TraceState::count_lost(std::uint64_t total, WallTime now) {
  if (total <= lost_) return;
  const TraceEvent event{.at = now, .kind = TraceEventKind::EventsLost, .count = total - std::exchange(lost_, total)};
  for (auto& [name, state] : devices_) state.qps.lost_events();
  keep(event);
  report(event);
}

void TraceState::describe(const std::string& host, const Device& described) {
  DeviceState& state = device(described.name);
  if (state.index && state.index != described.index) state = {};
  state.index = described.index;
  state.facts.software = traits_of(described.driver).software;
  state.facts.gid_indexes.clear();
  std::erase_if(own_addresses_, [&](const auto& entry) { return entry.second.device == described.name; });
  const AddressOwner owner{std::string(short_host_name(host)), described.name};
  for (const Port& port : described.ports) {
    if (port.link_layer == LinkLayer::InfiniBand) state.infiniband_ports.insert(port.number);
    if (port.lid.value_or(0) != 0) own_addresses_[lid_address(*port.lid)] = owner;
    for (const GidEntry& entry : port.gids.value_or(std::vector<GidEntry>())) {
      state.facts.gid_indexes.insert(entry.index);
      own_addresses_[entry.gid.address()] = owner;
    }
  }
}

void TraceState::add_answer(const std::string& name, const Qp& listed, const trace_answer& answer) {
  DeviceState& state = device(name);
  TracedQps::Entry* entry = state.qps.find(listed.qpn);
  if (entry == nullptr) return;
  state.qps.set_address(*entry, answer.address);
  const bool infiniband = state.infiniband_ports.contains(listed.port.value_or(0));
  state.qps.set_path(*entry, listed.remote_qpn, shared_path(path_in_answer(answer, listed, infiniband)));
}

void TraceState::add_results(Snapshot& snapshot, Duration keep_for) {
  std::erase_if(devices_, [&](const auto& known) { return known.second.index && !snapshot.find_device(known.first); });
  std::erase_if(own_addresses_, [&](const auto& entry) { return !devices_.contains(entry.second.device); });
  std::erase_if(paths_, [](const auto& entry) { return entry.second.use_count() == 1; });
  for (Device& each : snapshot.devices) {
    TracedQps& qps = device(each.name).qps;
    each.traced_qps = qps.table(snapshot.taken_at);
    add_devx_counts(qps, each);
  }
  Trace& trace = snapshot.trace.emplace(Trace{.recent = recent_, .lost = lost_});
  for (const auto& [key, count] : failures_)
    trace.failures.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key), count});
  // Afterwards, so that each event is in at least one Snapshot.
  std::erase_if(recent_,
                [&](const TraceEvent& event) { return std::chrono::abs(snapshot.wall_time - event.at) > keep_for; });
}

}  // namespace rdmatop::collector
