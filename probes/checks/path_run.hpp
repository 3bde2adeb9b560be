#pragma once

#include <functional>
#include <vector>

#include "probes/checks/connection.hpp"

namespace rdmatop::probes {

struct PathObserver {
  std::function<void(Transport, std::string_view check)> starting;
  std::function<void(const Fault&)> investigating;  ///< The check has failed, and the cause is being looked for.
  std::function<void(ProbeResult)> finished;
};

/// Runs each transport's checks until one fails. Returns a fault only if it ends the whole probe.
Checked<> check_path(const Path& path, const PathObserver& observer);

/// Reliable transports pass on a lossy path, because they retransmit. If only they have run and the counters show
/// retransmissions (which may be a job's), this counts datagrams, and returns a failure if any are lost.
std::optional<ProbeResult> find_hidden_loss(const Path& path, const std::vector<CounterChange>& changes);

/// A result that names its path; with a fault, also its cause and what to do next.
ProbeResult result_on(const ProbePort& from, const ProbePort& to, Transport transport, std::string_view check,
                      const std::optional<Fault>& fault);

/// Reads the counters of both ports at construction, and again in changes().
class CounterWatch {
 public:
  explicit CounterWatch(const Path& path) : path_(path), before_(read()) {}
  std::vector<CounterChange> changes() const;

 private:
  std::vector<CounterChange> read() const;

  const Path& path_;
  std::vector<CounterChange> before_;
};

}  // namespace rdmatop::probes
