#pragma once

#include <infiniband/verbs.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/probe_result.hpp"

/// All that differs between QP types, between transports and between operations.
namespace rdmatop::probes {

/// The kernel refuses both a missing attribute and an extra one, so each type has its own masks.
struct QpKind {
  ibv_qp_type type;
  std::string_view name;
  int to_init, to_rtr, to_rts;
};

namespace masks {
constexpr int kPort = IBV_QP_PKEY_INDEX | IBV_QP_PORT;
constexpr int kConnectedInit = kPort | IBV_QP_ACCESS_FLAGS;
constexpr int kPath = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
constexpr int kResponder = kPath | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
constexpr int kTimer = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT;
constexpr int kRequester = kTimer | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
}  // namespace masks

inline constexpr QpKind kRcQp{IBV_QPT_RC, "RC", masks::kConnectedInit, masks::kResponder, masks::kRequester};
inline constexpr QpKind kUcQp{IBV_QPT_UC, "UC", masks::kConnectedInit, masks::kPath, IBV_QP_SQ_PSN};
inline constexpr QpKind kUdQp{IBV_QPT_UD, "UD", masks::kPort | IBV_QP_QKEY, 0, IBV_QP_SQ_PSN};
inline constexpr QpKind kIniQp{IBV_QPT_XRC_SEND, "XRC INI", masks::kConnectedInit, masks::kPath, masks::kRequester};
inline constexpr QpKind kTgtQp{IBV_QPT_XRC_RECV, "XRC TGT", masks::kConnectedInit, masks::kResponder, masks::kTimer};

inline constexpr std::uint32_t kMaxQps = 16;

/// 134 ms and six retries: a dead path shows in about a second. Soft-RoCE never gives up with a count of 7.
inline constexpr std::uint8_t kAckTimeout = 15;
inline constexpr std::uint8_t kRetries = 6;
/// 2.1 s, for a stream: on a slow path the short one would fill the queues with copies.
inline constexpr std::uint8_t kStreamAckTimeout = 19;

/// The sizes to request for a QP.
struct QueueSizes {
  /// The checks post up to this many requests at once.
  static constexpr std::uint32_t kMinDepth = 32;

  std::uint32_t depth = kMinDepth;
  std::uint32_t scatter_entries = 1;
  std::optional<std::uint32_t> inline_bytes;  ///< Unset: 32 bytes if the device supports that, or else none.
};

struct TransportSpec {
  const QpKind* sender;
  const QpKind* receiver;  ///< The same QP, except in XRC.
  bool reliable;
  int remote_access;  ///< What the other end may do to the scratch buffer.
  std::uint32_t min_qps, max_qps;
};

inline constexpr int kFullAccess = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;

/// In the order of Transport.
inline constexpr std::array<TransportSpec, 5> kTransports{{
    {&kRcQp, &kRcQp, true, kFullAccess, 1, kMaxQps},
    {&kUcQp, &kUcQp, false, IBV_ACCESS_REMOTE_WRITE, 1, kMaxQps},
    {&kUdQp, &kUdQp, false, 0, 4, kMaxQps},
    {&kIniQp, &kTgtQp, true, kFullAccess, 1, 1},
    {&kRcQp, &kRcQp, true, 0, 4, 4},
}};

constexpr const TransportSpec& spec_of(Transport transport) { return kTransports[static_cast<std::size_t>(transport)]; }

enum class Operation { Send, SendImm, Write, WriteImm, Read, CompareSwap, FetchAdd };
constexpr auto enum_names(Operation) {
  return names("send", "send_imm", "write", "write_imm", "read", "compare_swap", "fetch_add");
}

enum class OpClass { Send, Write, Read, Atomic };

struct OperationSpec {
  ibv_wr_opcode opcode;
  OpClass op_class;
  bool immediate;

  bool takes_receive() const { return op_class == OpClass::Send || immediate; }
  bool fetches() const { return op_class == OpClass::Read || op_class == OpClass::Atomic; }
};

/// In the order of Operation.
inline constexpr std::array<OperationSpec, 7> kOperations{{
    {IBV_WR_SEND, OpClass::Send, false},
    {IBV_WR_SEND_WITH_IMM, OpClass::Send, true},
    {IBV_WR_RDMA_WRITE, OpClass::Write, false},
    {IBV_WR_RDMA_WRITE_WITH_IMM, OpClass::Write, true},
    {IBV_WR_RDMA_READ, OpClass::Read, false},
    {IBV_WR_ATOMIC_CMP_AND_SWP, OpClass::Atomic, false},
    {IBV_WR_ATOMIC_FETCH_AND_ADD, OpClass::Atomic, false},
}};

constexpr const OperationSpec& spec_of(Operation operation) { return kOperations[static_cast<std::size_t>(operation)]; }

}  // namespace rdmatop::probes
