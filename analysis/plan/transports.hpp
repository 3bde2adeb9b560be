#pragma once

#include <cstdint>
#include <string_view>

#include "analysis/plan/job_shape.hpp"
#include "core/named_enum.hpp"

/// The QPs of a full mesh: every process talks to every process on every other node, and sends through one NIC.
namespace rdmatop::analysis {

enum class MeshTransport { Rc, Uc, Ud, Xrc };
constexpr auto enum_names(MeshTransport) { return names("RC", "UC", "UD", "XRC"); }

struct MeshTransportInfo {
  std::string_view formula;  ///< For a node, with N nodes of M processes.
  std::string_view can;
  std::string_view cannot;
};

const MeshTransportInfo& transport_info(MeshTransport transport);

struct MeshQps {
  std::uint64_t per_node = 0;
  std::uint64_t per_nic = 0;  ///< On the busiest.
};

MeshQps mesh_qps(MeshTransport transport, const JobShape& shape);

}  // namespace rdmatop::analysis
