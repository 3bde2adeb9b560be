#pragma once

#include <infiniband/verbs.h>

#include <memory>
#include <string>
#include <vector>

#include "core/gid.hpp"
#include "core/result.hpp"

/// Move-only owners of verbs objects. Declare them in the order of creation, so that they are destroyed in reverse.
namespace rdmatop::probes {

/// Each returns 0 or an errno.
struct Destroy {
  int operator()(ibv_context* context) const { return ibv_close_device(context) == 0 ? 0 : errno; }
  int operator()(ibv_pd* pd) const { return ibv_dealloc_pd(pd); }
  int operator()(ibv_mr* mr) const { return ibv_dereg_mr(mr); }
  int operator()(ibv_cq* cq) const { return ibv_destroy_cq(cq); }
  int operator()(ibv_qp* qp) const { return ibv_destroy_qp(qp); }
  int operator()(ibv_srq* srq) const { return ibv_destroy_srq(srq); }
  int operator()(ibv_ah* ah) const { return ibv_destroy_ah(ah); }
  int operator()(ibv_xrcd* xrcd) const { return ibv_close_xrcd(xrcd); }
};

template <class T>
using Owned = std::unique_ptr<T, Destroy>;

/// libibverbs and its providers print warnings, for example about a low memlock limit. Call before any thread starts.
void silence_verbs_warnings();

/// The devices that libibverbs can drive, in natural order. Opens none of them.
std::vector<std::string> verbs_device_names();
Result<Owned<ibv_context>> open_device(const std::string& name);
/// All zero if the entry cannot be read.
Gid query_gid(ibv_context* context, int port, int index);

constexpr std::uint32_t mtu_bytes(ibv_mtu mtu) { return 128U << mtu; }

}  // namespace rdmatop::probes
