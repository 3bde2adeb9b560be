#include "collector/recording/replay.hpp"

#include <algorithm>
#include <mutex>
#include <thread>

#include "collector/host/discovery.hpp"

namespace rdmatop::collector {
namespace {

class Replay final : public Source {
 public:
  explicit Replay(std::shared_ptr<const Recording> recording) : recording_(std::move(recording)) {}

  SnapshotPtr next(Duration timeout) override {
    constexpr Duration kLongestGap = 30s;
    const MonoTime deadline = mono_now() + std::min<Duration>(timeout, 24h);
    std::unique_lock lock(mutex_);
    while (position_ < recording_->size() && due_ <= deadline) {
      if (const MonoTime due = due_; mono_now() < due) {
        lock.unlock();
        std::this_thread::sleep_until(due);
        lock.lock();
        continue;
      }
      const std::size_t index = position_++;
      const Duration gap =
          position_ < recording_->size() ? recording_->time_at(position_) - recording_->time_at(index) : 0s;
      due_ = mono_now() + std::clamp<Duration>(gap, 0s, kLongestGap);
      if (auto snapshot = recording_->at(index)) return *std::move(snapshot);
    }
    lock.unlock();
    std::this_thread::sleep_until(deadline);
    return nullptr;
  }

  void set_demand(const Demand& /*demand*/) override {}
  Status request_probe(const ProbeRequest& /*request*/) override { return Error{"a recording cannot be probed"}; }

  bool ended() const override {
    const std::lock_guard lock(mutex_);
    return position_ == recording_->size();
  }

  const Recording* recording() const override { return recording_.get(); }

 private:
  std::shared_ptr<const Recording> recording_;
  mutable std::mutex mutex_;
  std::size_t position_ = 0;
  MonoTime due_;
};

class FilteredRecording final : public Recording {
 public:
  FilteredRecording(std::shared_ptr<const Recording> whole, DeviceFilter filter)
      : whole_(std::move(whole)), filter_(std::move(filter)) {}

  std::size_t size() const override { return whole_->size(); }
  WallTime time_at(std::size_t index) const override { return whole_->time_at(index); }
  bool repeats(std::size_t index) const override { return whole_->repeats(index); }

  Result<SnapshotPtr> at(std::size_t index) const override {
    Snapshot snapshot = *TRY(whole_->at(index));
    Discovery left_out;
    for (const Device& device : snapshot.devices) {
      if (!filter_.admits(device.name)) left_out.filtered_out.push_back(device.name);
    }
    const auto hidden = [&](const std::string& device) { return !device.empty() && !filter_.admits(device); };
    std::erase_if(snapshot.devices, [&](const Device& device) { return !filter_.admits(device.name); });
    std::erase_if(snapshot.readers, [&](const ReaderStatus& status) { return hidden(status.device); });
    if (auto& events = snapshot.host.kernel_events)
      std::erase_if(*events, [&](const KernelEvent& e) { return hidden(e.device); });
    if (auto& trace = snapshot.trace) {
      std::erase_if(trace->recent, [&](const TraceEvent& e) { return hidden(e.device); });
      std::erase_if(trace->failures, [&](const VerbFailureCount& c) { return hidden(c.device); });
    }
    if (snapshot.devices.empty() && !snapshot.host.absence) snapshot.host.absence = explain_absence({}, left_out);
    return SnapshotPtr(std::make_shared<const Snapshot>(std::move(snapshot)));
  }

 private:
  std::shared_ptr<const Recording> whole_;
  DeviceFilter filter_;
};

}  // namespace

std::unique_ptr<Source> start_replay(std::shared_ptr<const Recording> recording) {
  return std::make_unique<Replay>(std::move(recording));
}

std::shared_ptr<const Recording> filtered(std::shared_ptr<const Recording> recording, DeviceFilter filter) {
  if (filter.admits_all()) return recording;
  return std::make_shared<FilteredRecording>(std::move(recording), std::move(filter));
}

}  // namespace rdmatop::collector
