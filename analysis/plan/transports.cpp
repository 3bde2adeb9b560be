#include "analysis/plan/transports.hpp"

#include <array>

namespace rdmatop::analysis {
namespace {

constexpr std::array<MeshTransportInfo, kEnumNames<MeshTransport>.size()> kMeshTransports{{
    {"(N-1) x M x M", "Reliable and ordered; send, write, read and atomics.", "A QP reaches only one peer process."},
    {"(N-1) x M x M", "Send and write.", "No read, atomics or retransmission, and no fewer QPs than RC."},
    {"M", "One QP reaches every peer.",
     "Send only, at most one MTU a message, and the program must recover from loss itself."},
    {"2 x (N-1) x M", "All that RC does, and a QP reaches every process of a node through their SRQs.",
     "One-way: each direction takes an INI QP at the sender and a TGT QP at the receiver. Few NICs and libraries "
     "have it."},
}};

std::uint64_t mesh_qps_per_process(MeshTransport transport, const JobShape& shape) {
  switch (transport) {
    case MeshTransport::Rc:
    case MeshTransport::Uc: return capped_product({shape.other_nodes(), shape.procs});
    case MeshTransport::Ud: return 1;
    // An INI QP to each other node, and a TGT QP for the INI of this process's counterpart there.
    case MeshTransport::Xrc: return capped_product({2, shape.other_nodes()});
  }
  return 0;
}

}  // namespace

const MeshTransportInfo& transport_info(MeshTransport transport) {
  return kMeshTransports[static_cast<std::size_t>(transport)];
}

MeshQps mesh_qps(MeshTransport transport, const JobShape& shape) {
  const std::uint64_t each = mesh_qps_per_process(transport, shape);
  return {capped_product({each, shape.procs}), capped_product({each, shape.on_busiest_nic(shape.procs)})};
}

}  // namespace rdmatop::analysis
