#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/likely_cause.hpp"
#include "core/named_enum.hpp"
#include "core/time.hpp"

namespace rdmatop {

enum class Severity { Info, Warning, Critical };
constexpr auto enum_names(Severity) { return names("info", "warning", "critical"); }

enum class FindingId {
  FirmwareFault,
  HighTemperature,
  CableError,
  PcieErrors,
  QpExhaustion,
  QpGrowth,
  QpErrorState,
  CgroupLimit,
  MemlockLimit,
  MapCountLimit,
  VerbFailed,
  PacketLoss,
  AckTimeout,
  RetryExceeded,
  CompletionErrors,
  ReceiverNotReady,
  Congestion,
  PfcStorm,
  LinkDown,
  LinkFlap,
  LinkErrors,
  HighBer,
  WeakLight,
  LinkDegraded,
  CounterSaturated,
  MtuMismatch,
  GidUnusable,
  ArMismatch,
  ConfigDrift,
  QosMismatch,
  AcsEnabled,
  GpudirectMissing,
  DeviceMissing,
  LimitedVisibility,
};
constexpr auto enum_names(FindingId) {
  return names("firmware_fault", "high_temperature", "cable_error", "pcie_errors", "qp_exhaustion", "qp_growth",
               "qp_error_state", "cgroup_limit", "memlock_limit", "map_count_limit", "verb_failed", "packet_loss",
               "ack_timeout", "retry_exceeded", "completion_errors", "receiver_not_ready", "congestion", "pfc_storm",
               "link_down", "link_flap", "link_errors", "high_ber", "weak_light", "link_degraded", "counter_saturated",
               "mtu_mismatch", "gid_unusable", "ar_mismatch", "config_drift", "qos_mismatch", "acs_enabled",
               "gpudirect_missing", "device_missing", "limited_visibility");
}

/// Something wrong: what, where, the evidence, and what to run next. All its text is printable.
struct Finding {
  FindingId id = FindingId::LimitedVisibility;
  Severity severity = Severity::Info;
  std::string device;  ///< Empty where it is about the host.
  std::optional<int> port;
  std::optional<int> pid;
  std::string summary;
  std::vector<std::string> evidence;
  std::vector<LikelyCause> causes;  ///< The likeliest first.
  std::vector<std::string> next;    ///< The commands of all its causes; a "# comment" may follow or stand alone.
  WallTime since;                   ///< When it was first raised.
  WallTime last_seen;               ///< Before the sample's time while hysteresis alone keeps it.
  bool fabric_fault = false;        ///< The cause is known to lie outside this host and its cables.
  bool drain = false;               ///< Its cause is certain, and makes the host unfit for any job.
};

/// Whether two findings, perhaps of different samples, are about the same thing.
inline bool same_subject(const Finding& a, const Finding& b) {
  return a.id == b.id && a.device == b.device && a.port == b.port && a.pid == b.pid;
}

}  // namespace rdmatop
