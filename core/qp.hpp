#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/gid.hpp"
#include "core/named_enum.hpp"
#include "core/time.hpp"

namespace rdmatop {

/// `Driver` is a vendor's own type: EFA's SRD, mlx5's DCI.
enum class QpType : std::uint8_t { Unknown, Smi, Gsi, Rc, Uc, Ud, RawPacket, XrcIni, XrcTgt, Driver };
constexpr auto enum_names(QpType) {
  return names("UNKNOWN", "SMI", "GSI", "RC", "UC", "UD", "RAW_PACKET", "XRC_INI", "XRC_TGT", "DRIVER");
}

enum class QpState : std::uint8_t { Unknown, Reset, Init, Rtr, Rts, Sqd, Sqe, Error };
constexpr auto enum_names(QpState) { return names("UNKNOWN", "RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR"); }
constexpr bool is_failed(QpState state) { return state == QpState::Error || state == QpState::Sqe; }

/// Where a connected QP sends, and with which settings. Only tracing knows it. Equal paths are shared between QPs.
struct QpPath {
  std::optional<Gid> gid;  ///< The peer's, like the next. At least one of the two is known.
  std::optional<std::uint16_t> lid;
  std::string host, device;  ///< The peer's, where known.
  std::optional<std::uint8_t> port, gid_index, traffic_class, service_level, timeout, retries, rnr_retries;
  std::optional<std::uint32_t> mtu;

  /// "192.0.2.1", "fe80::1" or "LID 12"
  std::string address() const;
  /// "node02 mlx5_1 (192.0.2.1)", or the address alone.
  std::string peer() const;
  /// "GID index 3, traffic class 106, timeout 20, 7 retries"
  std::string settings() const;
  auto operator<=>(const QpPath&) const = default;
};

/// The subtype of a QP that a process made with firmware commands of its own.
inline constexpr std::string_view kDevxSubtype = "DEVX";

/// Kept small: a table can hold hundreds of thousands.
struct Qp {
  std::uint32_t qpn = 0;
  std::optional<std::uint8_t> port;  ///< A QP in RESET has none.
  QpType type = QpType::Unknown;
  QpState state = QpState::Unknown;
  std::optional<std::uint32_t> remote_qpn;
  std::optional<std::uint32_t> send_psn;  ///< PSNs are 24 bits wide.
  std::optional<std::uint32_t> receive_psn;
  std::optional<std::uint32_t> pdn;
  std::optional<int> pid;              ///< The owning process, not the thread that created it.
  std::string kernel_module;           ///< Set for a kernel's QP. XRC TGT QPs count as ib_uverbs's.
  std::string subtype;                 ///< The driver's name for a QP of its own type.
  std::shared_ptr<const QpPath> path;  ///< Only in Device::traced_qps; see core/peers.hpp.

  bool failed() const { return is_failed(state); }
  bool is_devx() const { return subtype == kDevxSubtype; }
  bool operator==(const Qp&) const = default;
};

struct QpCount {
  QpType type = QpType::Unknown;
  QpState state = QpState::Unknown;
  std::uint64_t count = 0;
};

/// The QPs of one device. Shared between Snapshots until it is read again.
struct QpTable {
  std::vector<Qp> qps;          ///< Ordered by QPN, then port; no duplicates.
  std::vector<QpCount> counts;  ///< Of `qps`, by type and state.
  /// False while a paced sweep has not finished its first pass.
  bool complete = false;
  /// The share of the device's QPs that `qps` held when it was read.
  double coverage = 0;
  MonoTime oldest_read_at;
  MonoTime newest_read_at;

  const Qp* find(std::uint32_t qpn) const;
};

std::vector<QpCount> count_by_type_and_state(const std::vector<Qp>& qps);

struct Srq {
  std::uint32_t id = 0;  ///< The kernel's tracking number, not the one that XRC senders use.
  std::string type;      ///< BASIC, XRC or TM.
  std::optional<std::uint32_t> pdn;
  std::optional<int> pid;
  std::string kernel_module;
  std::uint64_t attached_qps = 0;
};

}  // namespace rdmatop
