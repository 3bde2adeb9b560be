// Creating and destroying the verbs objects.
#include "probes/endpoint/verbs_resources.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>

#include <algorithm>
#include <random>

#include "probes/endpoint/poll_timer.hpp"
#include "probes/protocol/endpoint.hpp"
#include "probes/verbs/creation.hpp"

namespace rdmatop::probes {
namespace {

constexpr std::uint32_t kPsnMask = 0xffffff;
constexpr std::uint32_t kDefaultInlineBytes = 32;

}  // namespace

void VerbsResources::Unmap::operator()(std::uint8_t* memory) const { ::munmap(memory, kScratchBytes); }

VerbsResources::~VerbsResources() { leave_group(); }

int VerbsResources::remote_access() const {
  return spec_of(transport()).remote_access & (setup_.request.atomics ? ~0 : ~IBV_ACCESS_REMOTE_ATOMIC);
}

Checked<Opened> VerbsResources::create() {
  const bool xrc = transport() == Transport::Xrc;
  context_ = TRY(open_context(device()));
  if (xrc) TRY(open_domain());
  pd_ = TRY(own(ibv_alloc_pd(context_.get()), "ibv_alloc_pd", device()));
  const auto entries = static_cast<int>(std::max(qp_count(), 4U) * kMaxMessagesAtOnce);
  cq_ =
      TRY(own(ibv_create_cq(context_.get(), entries, nullptr, nullptr, 0), "ibv_create_cq", device(), kQueuePinBytes));
  if (transport() == Transport::Srq || setup_.xrc_receiver) TRY(create_srq());

  psn_ = std::random_device()() & kPsnMask;
  Opened opened{.psn = psn_};
  for (std::uint32_t i = 0; i < qp_count() && !setup_.xrc_receiver; ++i) {
    send_qps_.push_back(TRY(create_qp(*spec_of(transport()).sender)));
    if (xrc) tgt_qps_.push_back(TRY(create_qp(*spec_of(transport()).receiver)));
    opened.senders.push_back(send_qps_.back()->qp_num);
    opened.receivers.push_back((xrc ? tgt_qps_ : send_qps_).back()->qp_num);
  }
  // After the QPs: a device without this transport may refuse its access rights too, with a less useful errno.
  opened.targets.push_back(TRY(register_scratch()));
  return opened;
}

Checked<> VerbsResources::open_domain() {
  // Without O_CREAT a receiver fails unless it really joins the domain that its parent created.
  ibv_xrcd_init_attr attributes{.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
                                .fd = setup_.xrcd_file,
                                .oflags = setup_.xrc_receiver ? 0 : O_CREAT};
  auto domain = own(ibv_open_xrcd(context_.get(), &attributes), "ibv_open_xrcd", device());
  if (domain) {
    xrcd_ = *std::move(domain);
    return Done{};
  }
  ibv_device_attr device_attr{};
  const bool flag_unset =
      ibv_query_device(context_.get(), &device_attr) == 0 && (device_attr.device_cap_flags & IBV_DEVICE_XRC) == 0;
  const bool lacks_xrc = flag_unset || domain.error().failure == ProbeFailure::NotSupported;
  return lacks_xrc ? domain.error().because(ProbeFailure::NotSupported, "the device does not support XRC")
                   : domain.error();
}

Checked<> VerbsResources::create_srq() {
  ibv_srq_init_attr_ex attributes{.attr = {.max_wr = kMaxMessagesAtOnce, .max_sge = 1},
                                  .comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD,
                                  .srq_type = IBV_SRQT_BASIC,
                                  .pd = pd_.get()};
  if (xrcd_) {
    attributes.comp_mask |= IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ;
    attributes.srq_type = IBV_SRQT_XRC;
    attributes.xrcd = xrcd_.get();
    attributes.cq = cq_.get();
  }
  srq_ = TRY(own(ibv_create_srq_ex(context_.get(), &attributes), "ibv_create_srq", device(), kQueuePinBytes));
  return Done{};
}

Checked<Owned<ibv_qp>> VerbsResources::create_qp(const QpKind& kind) {
  const QpParameters parameters{kind.type, pd_.get(), cq_.get(), srq_.get(), xrcd_.get(), capabilities(setup_.sizes)};
  const bool sends = kind.type != IBV_QPT_XRC_RECV;
  if (sends && !setup_.sizes.inline_bytes && (send_qps_.empty() || inline_bytes_ > 0)) {
    QpParameters with_inline = parameters;
    inline_bytes_ = with_inline.sizes.max_inline_data = kDefaultInlineBytes;
    if (Owned<ibv_qp> qp{try_create_qp(with_inline)}) return qp;
  }
  if (sends) inline_bytes_ = parameters.sizes.max_inline_data;
  if (Owned<ibv_qp> qp{try_create_qp(parameters)}) return qp;
  return explain_qp_refusal(parameters, errno);
}

Checked<Target> VerbsResources::register_scratch() {
  // A separate mapping, so that the pages that the other end can access hold nothing else.
  void* memory = ::mmap(nullptr, kScratchBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return call_failed("mmap", errno);
  scratch_.reset(static_cast<std::uint8_t*>(memory));
  const unsigned access = IBV_ACCESS_LOCAL_WRITE | remote_access();
  // The parentheses bypass a macro that calls ibv_reg_mr_iova2 if the flags are not a constant.
  mr_ = TRY(own((ibv_reg_mr)(pd_.get(), memory, kScratchBytes, access), "ibv_reg_mr", device(), kScratchBytes));
  Target target{reinterpret_cast<std::uintptr_t>(memory), mr_->rkey, 0, static_cast<std::uint32_t>(::getpid())};
  if (setup_.xrc_receiver) TRY(called("ibv_get_srq_num", ibv_get_srq_num(srq_.get(), &target.srq_number)));
  return target;
}

Checked<> VerbsResources::open_target(std::uint32_t qpn) {
  if (!setup_.xrc_receiver || !xrcd_) return bad_request("no TGT QP can be opened here");
  ibv_qp_open_attr wanted{.comp_mask = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE,
                          .qp_num = qpn,
                          .xrcd = xrcd_.get(),
                          .qp_type = IBV_QPT_XRC_RECV};
  // Since rdma-core 40, libmlx5 crashes in mlx5_free_db when a handle from ibv_open_qp is destroyed. So the handle,
  // and the XRCD that it keeps busy, are left for the kernel to free when the device is closed.
  ibv_qp* qp = TRY(own(ibv_open_qp(context_.get(), &wanted), "ibv_open_qp", device())).release();
  std::ignore = xrcd_.release();
  ibv_qp_attr now{};
  ibv_qp_init_attr made{};
  TRY(called("ibv_query_qp", ibv_query_qp(qp, &now, IBV_QP_STATE, &made)));
  if (qp->qp_num == qpn && (now.qp_state == IBV_QPS_RTR || now.qp_state == IBV_QPS_RTS)) return Done{};
  return Fault{ProbeFailure::WrongBehaviour, "ibv_open_qp",
               "ibv_open_qp returned a QP that is not the connected TGT QP"};
}

Checked<> VerbsResources::arm_limit(std::uint32_t limit) {
  if (!srq_) return bad_request("there is no SRQ");
  ibv_srq_attr attributes{.srq_limit = limit};
  return called("ibv_modify_srq", ibv_modify_srq(srq_.get(), &attributes, IBV_SRQ_LIMIT));
}

Checked<Count> VerbsResources::take_limit_events(bool wait) {
  Count taken;
  PollTimer timer(kLossTimeout);
  while (true) {
    pollfd events{.fd = context_->async_fd, .events = POLLIN};
    if (::poll(&events, 1, 0) <= 0) {
      if (wait && taken.value == 0 && timer.keep_waiting()) continue;
      return taken;
    }
    ibv_async_event event{};
    TRY(called("ibv_get_async_event", ibv_get_async_event(context_.get(), &event)));
    if (event.event_type == IBV_EVENT_SRQ_LIMIT_REACHED) ++taken.value;
    ibv_ack_async_event(&event);
  }
}

std::optional<std::uint32_t> VerbsResources::qp_index(std::uint32_t qpn) const {
  const auto found =
      std::find_if(send_qps_.begin(), send_qps_.end(), [&](const auto& qp) { return qp->qp_num == qpn; });
  if (found == send_qps_.end()) return std::nullopt;
  return static_cast<std::uint32_t>(found - send_qps_.begin());
}

Checked<> VerbsResources::destroy() {
  leave_group();
  Checked<> outcome = Done{};
  const auto end = [&](auto& owner, std::string_view step) {
    const int returned = owner ? Destroy()(owner.release()) : 0;
    if (outcome) outcome = called(step, returned);
  };
  for (auto& qp : tgt_qps_) end(qp, "ibv_destroy_qp");
  for (auto& qp : send_qps_) end(qp, "ibv_destroy_qp");
  for (auto& handle : address_handles_) end(handle, "ibv_destroy_ah");
  end(srq_, "ibv_destroy_srq");
  end(cq_, "ibv_destroy_cq");
  end(mr_, "ibv_dereg_mr");
  end(pd_, "ibv_dealloc_pd");
  end(xrcd_, "ibv_close_xrcd");
  end(context_, "ibv_close_device");
  return outcome;
}

}  // namespace rdmatop::probes
