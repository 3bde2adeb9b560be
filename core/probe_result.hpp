#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/likely_cause.hpp"
#include "core/named_enum.hpp"
#include "core/time.hpp"

namespace rdmatop {

enum class Transport { Rc, Uc, Ud, Xrc, Srq };
constexpr auto enum_names(Transport) { return names("RC", "UC", "UD", "XRC", "SRQ"); }

enum class ProbeStatus { Pass, Fail, Unsupported };
constexpr auto enum_names(ProbeStatus) { return names("pass", "fail", "unsupported"); }

struct Latency {
  Duration p50{}, p99{}, max{};
  std::vector<Duration> samples;  ///< For histograms; not recorded.
};

/// Something that a check counted, under its JSON key: "sent", "lost", "bits_per_second".
struct ProbeFigure {
  std::string name;
  std::uint64_t value = 0;
};

/// One check of one transport on one path.
struct ProbeResult {
  Transport transport = Transport::Rc;
  std::string check;
  ProbeStatus status = ProbeStatus::Pass;
  std::string device;
  int port = 1;
  std::string peer_host;  ///< Empty where the far end is on this host.
  std::string peer_device;
  int peer_port = 1;
  /// Empty on a pass; else one of a fixed set of ids, such as "port_down", fit for a metric label.
  std::string cause;
  std::string detail;  ///< For people: what was seen, or the step that broke and why.
  std::vector<std::string> next;
  std::optional<Latency> latency;  ///< One way: half of each round trip.

  std::string step;  ///< The call or operation that failed.
  std::optional<int> errno_value;
  std::optional<int> completion_status;  ///< An ibv_wc_status.
  std::optional<std::uint32_t> vendor_error;
  std::vector<ProbeFigure> figures;
  std::vector<LikelyCause> causes;  ///< What may lie behind `cause`, which is a symptom. Not recorded.
};

/// What a Source is asked to probe.
struct ProbeRequest {
  std::string device;  ///< Empty for every device.
  std::optional<int> port;
};

/// The results of one request, as a Snapshot carries them.
struct ProbeRun {
  std::uint64_t serial = 0;  ///< Counts the runs of one Source from 1.
  WallTime finished_at;
  std::vector<ProbeResult> results;
  std::string error;  ///< Why nothing could be probed.
};

}  // namespace rdmatop
