#include "analysis/analyzer.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <utility>

#include "analysis/device_tracker.hpp"
#include "analysis/rules/rules.hpp"
#include "catalog/port_roles.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

constexpr std::size_t kMaxVanished = 64;
/// A refusal is over in a moment. Prometheus must still find it, with a minute between scrapes and between rules.
constexpr double kSecondsToHoldARefusal = 120;

/// A finding ends at once when its link or device is back, or its process has gone.
bool may_be_held(const Finding& finding, const Snapshot& snapshot) {
  if (finding.id == FindingId::LinkDown || finding.id == FindingId::DeviceMissing) return false;
  if (finding.device.empty() || finding.id == FindingId::VerbFailed) return true;
  if (finding.id == FindingId::LimitedVisibility) return false;  // The device answers again, or has a firmware fault.
  const Device* device = snapshot.find_device(finding.device);
  return device != nullptr && (!finding.pid || std::ranges::count(device->owners, finding.pid, &Owner::pid) > 0);
}

/// A pod takes this host's VFs. A cloud takes back the VF behind a virtual machine's own interface for maintenance.
bool may_leave(const Device& device) {
  const auto has_master = [](const Port& port) { return port.netdev && !port.netdev->master.empty(); };
  return device.assignable ||
         (device.pci && device.pci->virtual_function && std::ranges::any_of(device.ports, has_master));
}

}  // namespace

/// A device as it was last seen.
struct KnownDevice {
  VanishedDevice identity;
  std::optional<std::uint32_t> index;
  std::string node_guid;
  MonoTime seen_at;
  unsigned samples_missed = 0;
  DeviceTracker tracker;
  bool missed_when_gone = false;  ///< Not an SMI device, nor one that went before anything could be read from it.

  /// The same device, unless it was removed and added again.
  bool continues_as(const Device& device) const {
    return index && device.index ? index == device.index : identity.name == device.name;
  }
  /// The same hardware, perhaps under another name.
  bool returns_as(const Device& device) const {
    if (identity.name == device.name) return true;
    if (identity.pci && device.pci) return identity.pci->address == device.pci->address;
    return !node_guid.empty() && node_guid == device.node_guid;
  }
};

struct RaisedFinding {
  Finding finding;
  MonoTime at;  ///< When a rule last raised it.
};

struct Analyzer::State {
  AnalyzerOptions options;
  std::list<KnownDevice> known;
  std::vector<RaisedFinding> raised;
  struct KnownReporter {
    ReporterHistory history;
    std::uint64_t errors = 0;
  };
  /// By PCI function, since the RDMA device is a new one after a recovery.
  std::map<std::pair<std::string, std::string>, KnownReporter> reporters;
  std::string boot_id;
  MonoTime last_time;

  void follow_devices(Assessment& assessment);
  void note_vanished(Assessment& assessment, std::list<KnownDevice> absent);
  void follow_health(Assessment& assessment);
  void carry_findings(Assessment& assessment);
};

void Analyzer::State::follow_devices(Assessment& assessment) {
  const Snapshot& snapshot = *assessment.snapshot;
  std::list<KnownDevice> absent = std::exchange(known, {});
  std::vector<const Device*> added;
  assessment.devices.reserve(snapshot.devices.size());
  for (const Device& device : snapshot.devices) {
    const auto found = std::ranges::find_if(absent, [&](const KnownDevice& old) { return old.continues_as(device); });
    if (found != absent.end()) {
      known.splice(known.end(), absent, found);
    } else {
      known.emplace_back();
      added.push_back(&device);
    }
    KnownDevice& entry = known.back();
    entry.identity = {device.name, device.pci, snapshot.wall_time, may_leave(device)};
    if (device.index) entry.index = device.index;
    entry.node_guid = device.node_guid;
    entry.missed_when_gone = is_nic(device) || device.assignable || device.management_only;
    entry.seen_at = snapshot.taken_at;
    entry.samples_missed = 0;
    assessment.devices.push_back(entry.tracker.update(snapshot, device, options));
  }
  for (const Device* device : added) absent.remove_if([&](const auto& old) { return old.returns_as(*device); });
  absent.remove_if([](const KnownDevice& old) { return !old.missed_when_gone; });
  note_vanished(assessment, std::move(absent));
}

void Analyzer::State::note_vanished(Assessment& assessment, std::list<KnownDevice> absent) {
  const MonoTime now = assessment.snapshot->taken_at;
  absent.remove_if(
      [&](const KnownDevice& old) { return to_seconds(now - old.seen_at) > options.thresholds.missing_seconds; });
  absent.resize(std::min(absent.size(), kMaxVanished));
  for (KnownDevice& old : absent) {
    // One failed listing is not a lost device.
    if (++old.samples_missed < 2) continue;
    if (old.samples_missed == 2) old.tracker = {};
    assessment.vanished.push_back(old.identity);
  }
  known.splice(known.end(), absent);
}

void Analyzer::State::follow_health(Assessment& assessment) {
  const WallTime now = assessment.snapshot->wall_time;
  for (const HealthReporter& reporter : assessment.snapshot->host.health) {
    const KnownReporter first{{.first_seen = now}, reporter.errors};
    KnownReporter& entry = reporters.try_emplace({reporter.pci_address, reporter.name}, first).first->second;
    if (reporter.errors > entry.errors) entry.history.rose_at = now;
    entry.errors = reporter.errors;
    assessment.health.emplace_back(entry.history).reporter = &reporter;
  }
}

void Analyzer::State::carry_findings(Assessment& assessment) {
  const Snapshot& snapshot = *assessment.snapshot;
  std::vector<RaisedFinding> before = std::exchange(raised, {});
  for (Finding& finding : assessment.findings) {
    const auto old =
        std::ranges::find_if(before, [&](const RaisedFinding& r) { return same_subject(r.finding, finding); });
    finding.since = old == before.end() ? snapshot.wall_time : old->finding.since;
    finding.last_seen = snapshot.wall_time;
    if (old != before.end()) before.erase(old);
    raised.push_back({finding, snapshot.taken_at});
  }
  for (RaisedFinding& old : before) {
    const bool is_refusal = old.finding.id == FindingId::VerbFailed && old.finding.severity > Severity::Info;
    const double hold = std::max(options.thresholds.hold_seconds, is_refusal ? kSecondsToHoldARefusal : 0);
    const bool fresh = to_seconds(snapshot.taken_at - old.at) < hold;
    if (!options.hysteresis || !fresh || !may_be_held(old.finding, snapshot)) continue;
    assessment.findings.push_back(old.finding);
    assessment.findings.back().evidence.push_back("not seen since " + format_clock(old.finding.last_seen));
    raised.push_back(std::move(old));
  }
  std::ranges::stable_sort(assessment.findings, comes_before);
}

Analyzer::Analyzer(AnalyzerOptions options) : state_(std::make_unique<State>(State{.options = std::move(options)})) {}
Analyzer::Analyzer(Analyzer&&) noexcept = default;
Analyzer& Analyzer::operator=(Analyzer&&) noexcept = default;
Analyzer::~Analyzer() = default;

AssessmentPtr Analyzer::update(SnapshotPtr snapshot) {
  State& state = *state_;
  if (snapshot->host.boot_id != state.boot_id || snapshot->taken_at < state.last_time) {
    state = {.options = state.options, .boot_id = snapshot->host.boot_id};
  }
  state.last_time = snapshot->taken_at;

  auto assessment = std::make_shared<Assessment>(Assessment{.snapshot = std::move(snapshot)});
  state.follow_devices(*assessment);
  state.follow_health(*assessment);
  apply_rules(*assessment, state.options);
  state.carry_findings(*assessment);
  return assessment;
}

}  // namespace rdmatop::analysis
