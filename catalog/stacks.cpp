#include "catalog/stacks.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace rdmatop {
namespace {

// A library comes before those that run on top of it, since its line may have their prefix too.
// clang-format off
constexpr Stack kStacks[] = {
    {.id = "efa", .markers = "NET/OFI|efa:|efadv_|EFA|rdmap", .nics = "FI_EFA_IFACE", .debug = "FI_LOG_LEVEL=info",
     .no_gpudirect = "FI_HMEM_DISABLE_P2P=1",
     .impossible = "wrong_gid no_ip_address mtu_mismatch link_type_mismatch separate_fabrics acs_enabled uar_limit"},
    {.id = "libfabric", .markers = "libfabric", .gid_index = "FI_VERBS_GID_IDX", .nics = "FI_VERBS_DEVICE_NAME",
     .debug = "FI_LOG_LEVEL=info", .no_gpudirect = "FI_HMEM_DISABLE_P2P=1"},
    {.id = "ucx", .markers = "UCX ERROR|UCX  ERROR|UCX  WARN|UCX WARN|UCX  DIAG|(synd 0x|ib_mlx5|pml_ucx|ud_ep.c|rc_verbs|ucp_|nixl|NIXL",
     .gid_index = "UCX_IB_GID_INDEX", .nics = "UCX_NET_DEVICES", .debug = "UCX_LOG_LEVEL=debug",
     .no_gpudirect = "UCX_IB_GPU_DIRECT_RDMA=no"},
    {.id = "nvshmem", .markers = "nvshmem|NVSHMEM|ibgda|ibrc.cpp|ibdevx|non-zero status: |DeepEP",
     .gid_index = "NVSHMEM_IB_GID_INDEX", .nics = "NVSHMEM_HCA_LIST", .debug = "NVSHMEM_DEBUG=INFO",
     .cpu_posts = "NVSHMEM_IB_ENABLE_IBGDA=0"},
    {.id = "mooncake", .markers = "rdma_endpoint.cpp|rdma_context.cpp|rdma_transport.cpp|worker_pool.cpp|transfer_engine|ooncake|for slice",
     .gid_index = "MC_GID_INDEX", .nics = "MC_TE_FILTERS", .debug = "MC_LOG_LEVEL=TRACE",
     .one_rail = "MC_ENABLE_DEST_DEVICE_AFFINITY=1", .small_mtu = "MC_MTU=1024"},
    {.id = "mscclpp", .markers = "mscclpp|MSCCLPP", .gid_index = "MSCCLPP_IB_GID_INDEX", .nics = "MSCCLPP_HCA_DEVICES",
     .debug = "MSCCLPP_DEBUG=INFO"},
    {.id = "uccl", .markers = "uccl|UCCL", .gid_index = "UCCL_IB_GID_INDEX", .nics = "UCCL_IB_HCA"},
    {.id = "gloo", .markers = "gloo", .gid_index = "TORCH_GLOO_IBV_INDEX", .nics = "TORCH_GLOO_IBV_NAME",
     .debug = "GLOO_LOG_LEVEL=DEBUG"},
    {.id = "nccl", .markers = "NCCL|RCCL|NET/IB|Call to ibv_", .gid_index = "NCCL_IB_GID_INDEX", .nics = "NCCL_IB_HCA"},
    {.id = "openib", .markers = "openib|error polling ", .gid_index = "OMPI_MCA_btl_openib_gid_index",
     .nics = "OMPI_MCA_btl_openib_if_include"},
    {.id = "perftest", .markers = "Couldn't |Failed status |Completion with error at|Unable to find the Infiniband|Unable to create QP|Failed to modify QP ",
     .gid_index = "the -x option", .nics = "the -d option"},
};
// clang-format on

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

}  // namespace

const Stack* stack_of(std::string_view message) {
  for (const Stack& stack : kStacks) {
    for (const std::string_view marker : split(stack.markers, '|')) {
      if (contains(message, marker)) return &stack;
    }
  }
  return nullptr;
}

const Stack& nccl_stack() { return *std::ranges::find(kStacks, "nccl", &Stack::id); }

std::string in_terms_of(const Stack& stack, std::string_view text) {
  std::string own(text);
  if (&stack == &nccl_stack()) return own;
  replace_all(own, ", or unset it on NCCL 2.21.5 and later", "");
  replace_all(own, "with NCCL_DEBUG=INFO, never says GDRDMA", "at its debug level, does not mention GPUDirect");
  replace_all(own, "NCCL_IB_GID_INDEX", stack.gid_index.empty() ? "the GID index" : stack.gid_index);
  replace_all(own, "NCCL_IB_HCA", stack.nics);
  replace_all(own, "NCCL_NET_GDR_LEVEL=0", stack.no_gpudirect.empty() ? "buffers in host memory" : stack.no_gpudirect);
  return own;
}

}  // namespace rdmatop
