#include "probes/verbs/library.hpp"

#include <infiniband/verbs.h>

#include <cerrno>

#include "os/files.hpp"
#include "os/shared_library.hpp"

namespace rdmatop::probes {
namespace {

const SharedLibrary& libibverbs() {
  static const SharedLibrary library("libibverbs.so.1", RTLD_GLOBAL);
  return library;
}

}  // namespace

Status load_verbs_library() {
  const Status loaded = libibverbs().status();
  if (loaded) return {};
  return loaded.error().with_hint("install libibverbs: ibverbs-providers on Debian and Ubuntu, libibverbs on Rocky");
}

std::optional<std::string> verbs_library_path() {
  Dl_info library{};
  if (::dladdr(libibverbs().symbol("ibv_get_device_list"), &library) == 0) return std::nullopt;
  return real_path(library.dli_fname).value_or(library.dli_fname);
}

}  // namespace rdmatop::probes

// The inline functions of verbs.h call libibverbs by name, so each name is defined here. They are hidden, so that the
// providers call the library's own.
// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier,readability-*)
#define VERB(name) LIBRARY_FUNCTION(rdmatop::probes::libibverbs(), name)
#define FORWARD(type, name, parameters, arguments) \
  extern "C" __attribute__((visibility("hidden"))) type(name) parameters { return VERB(name) arguments; }
#define FORWARD_OR(absent, type, name, parameters, arguments)              \
  extern "C" __attribute__((visibility("hidden"))) type(name) parameters { \
    const auto function = VERB(name);                                      \
    return function != nullptr ? function arguments : absent;              \
  }

// clang-format off
FORWARD_OR(nullptr, ibv_device**, ibv_get_device_list, (int* count), (count))
FORWARD(void, ibv_free_device_list, (ibv_device** list), (list))
FORWARD(const char*, ibv_get_device_name, (ibv_device* device), (device))
FORWARD(ibv_context*, ibv_open_device, (ibv_device* device), (device))
FORWARD(int, ibv_close_device, (ibv_context* context), (context))
FORWARD(int, ibv_query_device, (ibv_context* context, ibv_device_attr* to), (context, to))
FORWARD(int, ibv_query_port, (ibv_context* context, uint8_t port, _compat_ibv_port_attr* to), (context, port, to))
FORWARD(int, ibv_query_gid, (ibv_context* context, uint8_t port, int index, ibv_gid* to), (context, port, index, to))
FORWARD(int, ibv_get_async_event, (ibv_context* context, ibv_async_event* to), (context, to))
FORWARD(void, ibv_ack_async_event, (ibv_async_event* event), (event))
FORWARD(ibv_pd*, ibv_alloc_pd, (ibv_context* context), (context))
FORWARD(int, ibv_dealloc_pd, (ibv_pd* pd), (pd))
FORWARD(ibv_mr*, ibv_reg_mr, (ibv_pd* pd, void* start, size_t bytes, int access), (pd, start, bytes, access))
FORWARD(int, ibv_dereg_mr, (ibv_mr* mr), (mr))
FORWARD(ibv_cq*, ibv_create_cq, (ibv_context* context, int size, void* owner, ibv_comp_channel* channel, int vector),
        (context, size, owner, channel, vector))
FORWARD(int, ibv_destroy_cq, (ibv_cq* cq), (cq))
FORWARD(ibv_qp*, ibv_create_qp, (ibv_pd* pd, ibv_qp_init_attr* wanted), (pd, wanted))
FORWARD(int, ibv_modify_qp, (ibv_qp* qp, ibv_qp_attr* wanted, int mask), (qp, wanted, mask))
FORWARD(int, ibv_query_qp, (ibv_qp* qp, ibv_qp_attr* to, int mask, ibv_qp_init_attr* made), (qp, to, mask, made))
FORWARD(int, ibv_destroy_qp, (ibv_qp* qp), (qp))
FORWARD(ibv_srq*, ibv_create_srq, (ibv_pd* pd, ibv_srq_init_attr* wanted), (pd, wanted))
FORWARD(int, ibv_modify_srq, (ibv_srq* srq, ibv_srq_attr* wanted, int mask), (srq, wanted, mask))
FORWARD(int, ibv_destroy_srq, (ibv_srq* srq), (srq))
FORWARD(ibv_ah*, ibv_create_ah, (ibv_pd* pd, ibv_ah_attr* wanted), (pd, wanted))
FORWARD(int, ibv_destroy_ah, (ibv_ah* ah), (ah))
FORWARD(int, ibv_attach_mcast, (ibv_qp* qp, const ibv_gid* gid, uint16_t lid), (qp, gid, lid))
FORWARD(int, ibv_detach_mcast, (ibv_qp* qp, const ibv_gid* gid, uint16_t lid), (qp, gid, lid))
FORWARD(const char*, ibv_wc_status_str, (ibv_wc_status status), (status))

// Newer than rdma-core 28.
FORWARD_OR(EOPNOTSUPP, int, ibv_query_ece, (ibv_qp* qp, ibv_ece* to), (qp, to))
FORWARD_OR(EOPNOTSUPP, int, ibv_set_ece, (ibv_qp* qp, ibv_ece* wanted), (qp, wanted))
FORWARD_OR(EOPNOTSUPP, int, _ibv_query_gid_ex,
           (ibv_context* context, uint32_t port, uint32_t index, ibv_gid_entry* to, uint32_t flags, size_t size),
           (context, port, index, to, flags, size))
// clang-format on
// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier,readability-*)
