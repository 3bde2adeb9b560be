#include "diagnosis/recorded_evidence.hpp"

#include <algorithm>

#include "analysis/look_back.hpp"
#include "catalog/signals.hpp"

namespace rdmatop::diagnosis {
namespace {

HostHistory history_in(const analysis::Review& review, const Snapshot& first) {
  HostHistory history{.last_seen = review.to};
  for (const Device& device : first.devices) {
    for (const Port& port : device.ports) {
      history.devices[device.name].link_watched |= port.state != PortState::Unknown;
    }
  }
  for (const analysis::SignalIncrease& each : review.increases) {
    if (std::count(watched_signals().begin(), watched_signals().end(), each.signal) == 0) continue;
    history.devices[each.device].increases[each.signal] += each.increase;
  }
  for (const analysis::DevicePeak& peak : review.devices) {
    history.devices[peak.device].peak_qps = peak.qps;
    history.devices[peak.device].qp_limit = peak.limit;
  }
  for (const analysis::Episode& episode : review.episodes) {
    const Finding& finding = episode.finding;
    if (finding.severity != Severity::Info) history.devices[finding.device].findings.insert(finding.id);
  }
  return history;
}

class RecordedEvidence final : public EvidenceSource {
 public:
  RecordedEvidence(OpenRecording open, const analysis::AnalyzerOptions& options)
      : open_(std::move(open)), options_(options) {}

  EvidenceKind kind() const override { return EvidenceKind::Recording; }
  std::optional<std::string> sole_host() const override { return host_; }

  Status add_addresses(const std::vector<std::string>& /*wanted*/, const std::optional<TimeWindow>& window,
                       AddressBook& book) override {
    recording_ = TRY(open_(window));
    // A port that goes down loses its GIDs, so the first sample has them if any does.
    first_ = TRY(recording_->at(0));
    host_ = short_host_name(first_->host.name);
    for (const Device& device : first_->devices) {
      for (const Port& port : device.ports) {
        if (port.lid) book.add(lid_address(*port.lid), *host_, device.name, AddressBook::Origin::Metrics);
        for (const GidEntry& entry : port.gids.value_or(std::vector<GidEntry>())) {
          book.add(entry.gid.address(), *host_, device.name, AddressBook::Origin::Metrics);
        }
      }
    }
    return {};
  }

  Result<std::optional<HostHistory>> history_of(const std::string& /*host*/,
                                                const std::optional<TimeWindow>& window) override {
    constexpr Duration kLongestWithoutATime = 1h;
    if (!window && recording_->time_at(recording_->size() - 1) - recording_->time_at(0) > kLongestWithoutATime) {
      return Error{"the logs give no time, and the recording is longer than an hour", "give the time with --at"};
    }
    const analysis::Review review = TRY(analysis::look_back(*recording_, options_));
    return std::optional(history_in(review, *first_));
  }

 private:
  OpenRecording open_;
  analysis::AnalyzerOptions options_;
  std::shared_ptr<const Recording> recording_;
  SnapshotPtr first_;
  std::optional<std::string> host_;
};

}  // namespace

std::unique_ptr<EvidenceSource> recorded_evidence(OpenRecording open, const analysis::AnalyzerOptions& options) {
  return std::make_unique<RecordedEvidence>(std::move(open), options);
}

}  // namespace rdmatop::diagnosis
