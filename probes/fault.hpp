#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <variant>

#include "core/named_enum.hpp"

namespace rdmatop::probes {

/// Why a check did not pass. The numbers cross the wire, so add at the end.
enum class Cause {
  NotSupported,
  PortDown,
  GidUnusable,
  LinkTypeMismatch,
  NoRoute,
  TotalLoss,
  LargePacketLoss,
  PartialLoss,
  MulticastLoss,
  RetryExceeded,
  ReceiverNotReady,
  CompletionError,
  DataCorrupt,
  WrongBehaviour,
  NoPermission,
  MemlockLimit,
  CgroupLimit,
  MapCountLimit,
  DeviceLimit,
  AttributeRefused,
  CallFailed,
  Timeout,
  DeviceStuck,
  PeerUnreachable,
  PeerLost,
  Interrupted,
};
constexpr auto enum_names(Cause) {
  return names("not_supported", "port_down", "gid_unusable", "link_type_mismatch", "no_route", "total_loss",
               "large_packet_loss", "partial_loss", "multicast_loss", "retry_exceeded", "receiver_not_ready",
               "completion_error", "data_corrupt", "wrong_behaviour", "no_permission", "memlock_limit", "cgroup_limit",
               "map_count_limit", "device_limit", "attribute_refused", "call_failed", "timeout", "device_stuck",
               "peer_unreachable", "peer_lost", "interrupted");
}

/// What broke, told by the process that saw it.
struct Fault {
  Cause cause = Cause::CallFailed;
  std::string step;    ///< "ibv_reg_mr", "write of 4 KiB"
  std::string detail;  ///< What was seen, and what that means.
  int errno_value = 0;
  int completion_status = 0;
  std::uint32_t vendor_error = 0;
  bool at_far_end = false;  ///< Set by whoever asked; not sent.

  static auto fields(auto& f) {
    return std::tie(f.cause, f.step, f.detail, f.errno_value, f.completion_status, f.vendor_error);
  }
  /// The same observation, with the cause that further evidence has shown.
  [[nodiscard]] Fault because(Cause found, std::string_view evidence) const;
};

/// A verbs call that returned an errno. One that the device does not implement is NotSupported.
Fault call_failed(std::string step, int errno_value);

struct Done {
  static auto fields(auto& /*done*/) { return std::tie(); }
};

/// Like Result, and fit for TRY, but its failure is a finding to report and not a reason to give up.
template <class T = Done>
class [[nodiscard]] Checked {
 public:
  Checked(T value) : state_(std::move(value)) {}
  Checked(Fault fault) : state_(std::move(fault)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T operator*() && { return std::get<T>(std::move(state_)); }
  const T& value() const { return std::get<T>(state_); }
  const T* operator->() const { return &value(); }
  const Fault& error() const { return std::get<Fault>(state_); }

 private:
  std::variant<T, Fault> state_;
};

/// For the verbs calls that return 0 or an errno.
Checked<> called(std::string_view step, int returned);

}  // namespace rdmatop::probes
