#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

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
  std::optional<int> pid;     ///< The owning process, not the thread that created it.
  std::string kernel_module;  ///< Set for a kernel's QP. XRC TGT QPs count as ib_uverbs's.
  std::string subtype;        ///< The driver's name for a QP of its own type.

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
