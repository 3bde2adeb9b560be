#pragma once

#include "core/named_enum.hpp"

namespace rdmatop {

/// Why a check did not pass.
enum class ProbeFailure {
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
  PeerRefused,
  VersionMismatch,
  LocalSourceDropped,
  SlowPath,
};
constexpr auto enum_names(ProbeFailure) {
  return names("not_supported", "port_down", "gid_unusable", "link_type_mismatch", "no_route", "total_loss",
               "large_packet_loss", "partial_loss", "multicast_loss", "retry_exceeded", "receiver_not_ready",
               "completion_error", "data_corrupt", "wrong_behaviour", "no_permission", "memlock_limit", "cgroup_limit",
               "map_count_limit", "device_limit", "attribute_refused", "call_failed", "timeout", "device_stuck",
               "peer_unreachable", "peer_lost", "interrupted", "peer_refused", "version_mismatch",
               "local_source_dropped", "slow_path");
}

}  // namespace rdmatop
