#pragma once

#include <string>

#include "probes/heartbeat.hpp"
#include "probes/limits.hpp"
#include "probes/transports.hpp"
#include "probes/verbs/owners.hpp"

/// Creating verbs objects, with the reason for each refusal.
namespace rdmatop::probes {

/// More than a provider pins for a CQ, an SRQ or a small QP.
inline constexpr std::uint64_t kQueuePinBytes = 256 << 10;

Checked<Owned<ibv_context>> open_context(const std::string& device);

/// Owns what the call `step` returned; if that is null, says what refused it.
template <class T>
Checked<Owned<T>> own(T* made, const char* step, const std::string& device, std::uint64_t pinned_bytes = 0) {
  const int error = errno;
  heartbeat();
  if (made != nullptr) return Owned<T>(made);
  return explain_by_limit(call_failed(step, error), {.device = device, .pinned_bytes = pinned_bytes});
}

/// Everything that a QP is made from.
struct QpParameters {
  ibv_qp_type type = IBV_QPT_RC;
  ibv_pd* pd = nullptr;
  ibv_cq* cq = nullptr;
  ibv_srq* srq = nullptr;
  ibv_xrcd* xrcd = nullptr;
  ibv_qp_cap sizes{};
};

ibv_qp_cap capabilities(const QueueSizes& sizes);
/// Null, with errno set, on a refusal.
ibv_qp* try_create_qp(const QpParameters& parameters);
/// Finds what refused a QP: a limit, one attribute (by lowering each in turn), its type, or the device.
Fault explain_qp_refusal(const QpParameters& parameters, int errno_value);

}  // namespace rdmatop::probes
