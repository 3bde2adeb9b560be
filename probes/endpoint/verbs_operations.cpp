// Addressing the other end, moving QPs through their states, and posting to them.
#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "catalog/drivers.hpp"
#include "catalog/verbs_codes.hpp"
#include "probes/endpoint/ip_stack.hpp"
#include "probes/endpoint/poll_timer.hpp"
#include "probes/endpoint/verbs_resources.hpp"
#include "probes/heartbeat.hpp"
#include "probes/protocol/endpoint.hpp"
#include "probes/verbs/creation.hpp"

namespace rdmatop::probes {
namespace {

constexpr std::uint32_t kQKey = 0x52444d41;
constexpr std::uint32_t kMulticastQpn = 0xffffff;
constexpr std::uint8_t kHopLimit = 255;
/// 0.64 ms, as in NCCL.
constexpr std::uint8_t kRnrTimer = 12;

constexpr std::array<std::string_view, 7> kVerbsStateNames{"RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR"};
/// In the order of Transition.
constexpr std::array kStateAfter{IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS,  IBV_QPS_SQD,
                                 IBV_QPS_RTS,  IBV_QPS_ERR, IBV_QPS_RESET};

int mask_for(const QpKind& kind, Transition transition) {
  switch (transition) {
    case Transition::ToInit: return IBV_QP_STATE | kind.to_init;
    case Transition::ToRtr: return IBV_QP_STATE | kind.to_rtr;
    case Transition::ToRts: return IBV_QP_STATE | kind.to_rts;
    default: return IBV_QP_STATE;
  }
}

/// Spread over the 20 bits, and the same in every run, so that a bad ECMP path can be found again.
std::uint32_t flow_label_of(std::uint32_t flow) { return (flow + 1) * 0x9e377 & 0xfffff; }

ibv_gid to_verbs_gid(const Gid& gid) {
  ibv_gid raw{};
  std::copy(gid.bytes.begin(), gid.bytes.end(), raw.raw);
  return raw;
}

}  // namespace

Checked<> VerbsResources::set_remote(const SetRemote& other) {
  const bool whole = other.remote.senders.size() == qp_count() && other.remote.receivers.size() == qp_count() &&
                     !other.remote.targets.empty();
  const bool real_mtu = std::has_single_bit(other.mtu) && other.mtu >= 256 && other.mtu <= 4096;
  if (remote_ || !whole || !real_mtu) return bad_request("the remote QPs, buffers or MTU are invalid");
  remote_ = other;
  return Done{};
}

ibv_ah_attr VerbsResources::remote_address(std::uint32_t qp) const {
  const Open& own = setup_.request;
  ibv_ah_attr address{.dlid = remote_->lid, .sl = own.service.service_level, .port_num = own.port};
  if (remote_->gid) {
    address.is_global = 1;
    address.grh = {.dgid = to_verbs_gid(*remote_->gid),
                   .flow_label = remote_->flow_labels ? flow_label_of(remote_->first_flow + qp) : 0,
                   .sgid_index = own.gid_index,
                   .hop_limit = kHopLimit,
                   .traffic_class = own.service.traffic_class};
  }
  return address;
}

ibv_qp_attr VerbsResources::attributes_for(std::uint32_t qp, std::uint32_t remote_qpn) const {
  return {.path_mtu = static_cast<ibv_mtu>(std::countr_zero(remote_->mtu / 128)),
          .qkey = kQKey,
          .rq_psn = remote_->remote.psn,
          .sq_psn = psn_,
          .dest_qp_num = remote_qpn,
          .qp_access_flags = static_cast<unsigned>(remote_access()),
          .ah_attr = remote_address(qp),
          .pkey_index = setup_.request.service.pkey_index,
          .max_rd_atomic = 1,
          .max_dest_rd_atomic = 1,
          .min_rnr_timer = kRnrTimer,
          .port_num = setup_.request.port,
          .timeout = setup_.request.long_ack_timeout ? kStreamAckTimeout : kAckTimeout,
          .retry_cnt = kRetries,
          .rnr_retry = kRetries};
}

Checked<> VerbsResources::modify_qps(Transition transition) {
  if (!remote_ || send_qps_.empty()) return bad_request("there are no connected QPs to modify");
  const TransportSpec& spec = spec_of(transport());
  for (std::uint32_t i = 0; i < send_qps_.size(); ++i) {
    TRY(modify_qp(send_qps_[i].get(), *spec.sender, attributes_for(i, remote_->remote.receivers[i]), transition));
  }
  for (std::uint32_t i = 0; i < tgt_qps_.size(); ++i) {
    TRY(modify_qp(tgt_qps_[i].get(), *spec.receiver, attributes_for(i, remote_->remote.senders[i]), transition));
  }
  if (transition == Transition::ToRtr && transport() == Transport::Ud) TRY(create_address_handles());
  sending_ = transition == Transition::ToRts || transition == Transition::Resume;
  return Done{};
}

Checked<> VerbsResources::modify_qp(ibv_qp* qp, const QpKind& kind, ibv_qp_attr attributes,
                                    Transition transition) const {
  const ibv_qp_state wanted = kStateAfter[static_cast<std::size_t>(transition)];
  attributes.qp_state = wanted;
  const std::string step = fmt::format("ibv_modify_qp to {}", kVerbsStateNames[wanted]);
  if (const Checked<> moved = called(step, ibv_modify_qp(qp, &attributes, mask_for(kind, transition))); !moved) {
    const bool addresses = transition == Transition::ToRtr && (kind.to_rtr & IBV_QP_AV) != 0;
    return addresses ? explain_address_refusal(moved.error()) : moved.error();
  }
  ibv_qp_attr now{};
  ibv_qp_init_attr made{};
  // A QP may not leave SQD until it has drained.
  PollTimer timer(timeout());
  do {
    TRY(called("ibv_query_qp", ibv_query_qp(qp, &now, IBV_QP_STATE, &made)));
  } while (now.qp_state == IBV_QPS_SQD && now.sq_draining != 0 && timer.keep_waiting());
  if (now.qp_state == wanted) return Done{};
  const std::string_view found = now.qp_state <= IBV_QPS_ERR ? kVerbsStateNames[now.qp_state] : "an unknown state";
  return Fault{ProbeFailure::WrongBehaviour, step,
               fmt::format("{} succeeded, but ibv_query_qp finds {} QP {} in {}", step, kind.name, qp->qp_num, found)};
}

Checked<Ece> VerbsResources::query_ece() const {
  if (send_qps_.empty()) return bad_request("there is no QP");
  ibv_ece ece{};
  TRY(called("ibv_query_ece", ibv_query_ece(send_qps_.front().get(), &ece)));
  return Ece{ece.vendor_id, ece.options};
}

Checked<> VerbsResources::set_ece(const Ece& ece) {
  for (const Owned<ibv_qp>& qp : send_qps_) {
    ibv_ece wanted{.vendor_id = ece.vendor, .options = ece.options};
    TRY(called("ibv_set_ece", ibv_set_ece(qp.get(), &wanted)));
  }
  return Done{};
}

Checked<> VerbsResources::create_address_handles() {
  address_handles_.clear();
  for (std::uint32_t i = 0; i < qp_count(); ++i) {
    ibv_ah_attr address = remote_address(i);
    auto handle = own(ibv_create_ah(pd_.get(), &address), "ibv_create_ah", device());
    if (!handle) return explain_address_refusal(handle.error());
    address_handles_.push_back(*std::move(handle));
  }
  return Done{};
}

/// On RoCE the kernel finds the route and the next hop's MAC address when it is given an address vector.
Fault VerbsResources::explain_address_refusal(const Fault& refusal) const {
  if (refusal.failure != ProbeFailure::CallFailed || !remote_->gid) return refusal;
  const Gid from = query_gid(context_.get(), setup_.request.port, setup_.request.gid_index);
  const std::string ends = fmt::format("from {} to {}", from.address(), remote_->gid->address());
  if (from.is_empty()) return refusal.because(ProbeFailure::GidUnusable, "the GID is no longer in the port's table");
  if (refusal.errno_value == ENETUNREACH || !has_route(from, *remote_->gid)) {
    return refusal.because(ProbeFailure::NoRoute, "the kernel has no route " + ends);
  }
  if (refusal.errno_value == ETIMEDOUT || refusal.errno_value == EHOSTUNREACH) {
    return refusal.because(ProbeFailure::NoRoute,
                           fmt::format("there is no route {}, or its next hop does not answer ARP or "
                                       "neighbour discovery (usual between separate rails)",
                                       ends));
  }
  return refusal.because(ProbeFailure::GidUnusable,
                         fmt::format("the kernel cannot send {} with GID {}: it is the wrong GID, or its interface is "
                                     "down or in another network namespace",
                                     ends, setup_.request.gid_index));
}

Checked<> VerbsResources::join_group() {
  if (transport() != Transport::Ud || attached_ > 0) return bad_request("no group can be joined here");
  const Gid address = query_gid(context_.get(), setup_.request.port, setup_.request.gid_index);
  membership_ = TRY(join_ip_group(address));
  const ibv_gid group = to_verbs_gid(probe_group());
  for (; attached_ < send_qps_.size(); ++attached_) {
    TRY(called("ibv_attach_mcast", ibv_attach_mcast(send_qps_[attached_].get(), &group, 0)));
  }
  return Done{};
}

void VerbsResources::leave_group() {
  const ibv_gid group = to_verbs_gid(probe_group());
  while (attached_ > 0) ibv_detach_mcast(send_qps_[--attached_].get(), &group, 0);
  membership_.reset();
}

Checked<ibv_ah*> VerbsResources::group_handle() {
  if (address_handles_.size() == qp_count()) {
    ibv_ah_attr address = remote_address(0);
    address.grh.dgid = to_verbs_gid(probe_group());
    address.grh.hop_limit = 1;
    address_handles_.push_back(TRY(own(ibv_create_ah(pd_.get(), &address), "ibv_create_ah", device())));
  }
  return address_handles_.back().get();
}

Checked<> VerbsResources::post(const Work& work) {
  const OperationSpec& operation = spec_of(work.operation);
  const auto length = static_cast<std::uint32_t>(work.buffer.size());
  ibv_sge sge{reinterpret_cast<std::uintptr_t>(work.buffer.data()), length, mr_->lkey};
  ibv_send_wr request{.wr_id = work.id, .sg_list = &sge, .num_sge = 1, .opcode = operation.opcode};
  if (work.signalled) request.send_flags |= IBV_SEND_SIGNALED;
  if (!operation.fetches() && length <= inline_bytes_) request.send_flags |= IBV_SEND_INLINE;
  if (operation.immediate) request.imm_data = htonl(work.immediate);
  if (transport() == Transport::Xrc) request.qp_type.xrc.remote_srqn = work.target.srq_number;

  if (transport() == Transport::Ud) {
    request.wr.ud.ah = work.to_group ? TRY(group_handle()) : address_handles_[work.to_qp].get();
    request.wr.ud.remote_qpn = work.to_group ? kMulticastQpn : remote_->remote.receivers[work.to_qp];
    request.wr.ud.remote_qkey = kQKey;
  } else if (operation.op_class == OpClass::Atomic) {
    const std::uint64_t operand = work.operation == Operation::CompareSwap ? kAtomicBefore : kAtomicAddend;
    request.wr.atomic = {work.target.address, operand, kAtomicAfter, work.target.key};
  } else if (operation.op_class != OpClass::Send) {
    request.wr.rdma = {work.target.address, work.target.key};
  }
  ibv_send_wr* bad_wr = nullptr;
  return called("ibv_post_send", ibv_post_send(send_qps_[work.from_qp].get(), &request, &bad_wr));
}

Checked<> VerbsResources::post_receive(std::uint32_t qp, std::uint64_t id, Bytes buffer) {
  ibv_sge sge{reinterpret_cast<std::uintptr_t>(buffer.data()), static_cast<std::uint32_t>(buffer.size()), mr_->lkey};
  ibv_recv_wr request{.wr_id = id, .sg_list = &sge, .num_sge = 1};
  ibv_recv_wr* bad_wr = nullptr;
  if (srq_) return called("ibv_post_srq_recv", ibv_post_srq_recv(srq_.get(), &request, &bad_wr));
  return called("ibv_post_recv", ibv_post_recv(send_qps_[qp].get(), &request, &bad_wr));
}

Checked<std::optional<ibv_wc>> VerbsResources::poll() {
  ibv_wc completion{};
  const int found = ibv_poll_cq(cq_.get(), 1, &completion);
  heartbeat();
  if (found < 0) return Fault{ProbeFailure::CallFailed, "ibv_poll_cq", fmt::format("ibv_poll_cq returned {}", found)};
  return found > 0 ? std::optional(completion) : std::nullopt;
}

Fault VerbsResources::completion_failed(const std::string& step, const ibv_wc& completion) const {
  const int status = completion.status;
  Fault fault{ProbeFailure::CompletionError, step, "", 0, status, completion.vendor_err};
  if (status == IBV_WC_RETRY_EXC_ERR) fault.failure = ProbeFailure::RetryExceeded;
  if (status == IBV_WC_RNR_RETRY_EXC_ERR) fault.failure = ProbeFailure::ReceiverNotReady;
  fault.detail = fmt::format("{} completed with status {} ({})", step, status, ibv_wc_status_str(completion.status));
  if (completion.vendor_err == 0) return fault;
  const VendorErrorInfo* known = find_vendor_error(completion.vendor_err);
  const bool applies =
      known != nullptr && known->status.value_or(status) == status && traits_of(driver_of(device())).mellanox;
  fault.detail += fmt::format(", vendor error {0} ({0:#x}{1}{2})", completion.vendor_err, applies ? ": " : "",
                              applies ? known->meaning : "");
  return fault;
}

}  // namespace rdmatop::probes
