// PDs, MRs, CQs, address handles, XRC domains and SRQs.
#include <fcntl.h>
#include <sys/stat.h>

#include "standin.hpp"

#undef ibv_reg_mr

namespace standin {

void made(ibv_context* context, const std::string& what) {
  ++context_of(context).objects;
  journal(context_of(context).traits, "create " + what);
}

void destroyed(ibv_context* context, const std::string& what) {
  --context_of(context).objects;
  journal(context_of(context).traits, "destroy " + what);
}

int still_in_use(ibv_context* context, const std::string& what) {
  journal(context_of(context).traits, "breach: " + what + " was destroyed while in use");
  return EBUSY;
}

/// A domain belongs to a device and an inode.
ibv_xrcd* open_xrcd(ibv_context* context, ibv_xrcd_init_attr* attr) {
  const Lock lock;
  const Traits& device = context_of(context).traits;
  if (device.kind == Traits::Efa) return refuse(EOPNOTSUPP);
  if (attr->comp_mask != (IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS)) return refuse(EINVAL);
  struct stat file{};
  if (attr->fd != -1 && ::fstat(attr->fd, &file) != 0) return refuse(EBADF);
  auto& domains = fabric().domains;
  Index index = kNone;
  for (Index i = 0; i < domains.size() && attr->fd != -1; ++i) {
    const Domain& domain = domains[i];
    const bool same_file = domain.file_system == file.st_dev && domain.inode == file.st_ino;
    if (domain.pid != 0 && domain.device.name == device.name && same_file) index = i;
  }
  if (index != kNone && (attr->oflags & O_EXCL) != 0) return refuse(EINVAL);
  if (index == kNone) {
    if (attr->fd != -1 && (attr->oflags & O_CREAT) == 0) return refuse(EAGAIN);
    index = domains.claim(device);
    if (index == kNone) return refuse(ENOMEM);
    domains[index] = {{own_pid(), device}, file.st_dev, file.st_ino, 0};
  }
  ++domains[index].handles;
  made(context, "xrcd " + std::to_string(index));
  return &(new Xrcd{{context}, index})->verbs;
}

int close_xrcd(ibv_xrcd* xrcd) {
  const Lock lock;
  const Xrcd& closing = own<Xrcd>(xrcd);
  if (closing.users > 0) return still_in_use(xrcd->context, "an XRCD");
  Domain& domain = fabric().domains[closing.index];
  if (--domain.handles == 0) domain.pid = 0;
  destroyed(xrcd->context, "xrcd " + std::to_string(closing.index));
  delete &closing;
  return 0;
}

Index claim_receives(const Traits& device, Index pd, std::uint32_t depth) {
  const Index index = fabric().receives.claim(device);
  if (Receives* queue = fabric().receives.find(index)) {
    queue->pd = pd;
    queue->cq = queue->domain = kNone;
    queue->depth = depth;
    queue->limit = queue->ring.first = queue->ring.count = 0;
  }
  return index;
}

ibv_srq* create_srq_ex(ibv_context* context, ibv_srq_init_attr_ex* attr) {
  const Lock lock;
  constexpr std::uint32_t kXrcMask =
      IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD | IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ;
  const Context& owner = context_of(context);
  if (owner.traits.kind == Traits::Efa) return refuse(EOPNOTSUPP);
  const bool xrc = (attr->comp_mask & IBV_SRQ_INIT_ATTR_TYPE) != 0 && attr->srq_type == IBV_SRQT_XRC;
  if (xrc && (attr->comp_mask != kXrcMask || attr->xrcd == nullptr || attr->cq == nullptr)) return refuse(EINVAL);
  if ((attr->comp_mask & IBV_SRQ_INIT_ATTR_PD) == 0 || attr->pd == nullptr) return refuse(EINVAL);
  if (attr->attr.max_wr == 0 || attr->attr.max_wr > kDeepestQueue || attr->attr.max_sge > 1) return refuse(EINVAL);
  const Index index = claim_receives(owner.traits, own<Pd>(attr->pd).index, attr->attr.max_wr);
  if (index == kNone) return refuse(ENOMEM);

  auto* srq = new Srq{{{.context = context, .srq_context = attr->srq_context, .pd = attr->pd}, index}};
  Receives& queue = fabric().receives[index];
  queue.context_serial = owner.serial;
  queue.handle = &srq->verbs;
  ++own<Pd>(attr->pd).users;
  if (xrc) {
    srq->cq = &own<Cq>(attr->cq);
    srq->xrcd = &own<Xrcd>(attr->xrcd);
    ++srq->cq->users;
    ++srq->xrcd->users;
    queue.cq = srq->cq->index;
    queue.domain = srq->xrcd->index;
  }
  made(context, xrc ? "srq XRC" : "srq BASIC");
  return &srq->verbs;
}

int get_srq_num(ibv_srq* srq, std::uint32_t* number) {
  if (own<Srq>(srq).xrcd == nullptr) return EOPNOTSUPP;
  *number = kFirstSrqn + own<Srq>(srq).index;
  return 0;
}

}  // namespace standin

using namespace standin;

ibv_pd* ibv_alloc_pd(ibv_context* context) {
  const Lock lock;
  made(context, "pd");
  return &(new Pd{{context}, ++fabric().serial})->verbs;
}

int ibv_dealloc_pd(ibv_pd* pd) {
  const Lock lock;
  if (own<Pd>(pd).users > 0) return still_in_use(pd->context, "a PD");
  destroyed(pd->context, "pd");
  delete &own<Pd>(pd);
  return 0;
}

ibv_mr* ibv_reg_mr(ibv_pd* pd, void* start, std::size_t length, int access) {
  const Lock lock;
  const Traits& device = context_of(pd->context).traits;
  const bool written = (access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)) != 0;
  if (written && (access & IBV_ACCESS_LOCAL_WRITE) == 0) return refuse(EINVAL);
  if (written && device.kind == Traits::Efa) return refuse(EOPNOTSUPP);
  const Index index = fabric().regions.claim(device);
  if (index == kNone) return refuse(ENOMEM);
  fabric().regions[index] = {
      {own_pid(), device}, own<Pd>(pd).index, reinterpret_cast<std::uintptr_t>(start), length, access};
  ++own<Pd>(pd).users;
  made(pd->context, "mr " + std::to_string(length));
  return new ibv_mr{pd->context, pd, start, length, index, kFirstLkey + index, kFirstRkey + index};
}

ibv_mr* ibv_reg_mr_iova2(ibv_pd* pd, void* start, std::size_t length, std::uint64_t iova, unsigned access) {
  if (iova != reinterpret_cast<std::uintptr_t>(start)) return refuse(EOPNOTSUPP);
  return ibv_reg_mr(pd, start, length, static_cast<int>(access));
}

int ibv_dereg_mr(ibv_mr* mr) {
  const Lock lock;
  fabric().regions[mr->handle].pid = 0;
  --own<Pd>(mr->pd).users;
  destroyed(mr->context, "mr " + std::to_string(mr->length));
  delete mr;
  return 0;
}

ibv_cq* ibv_create_cq(ibv_context* context, int depth, void* user, ibv_comp_channel* channel, int /*vector*/) {
  const Lock lock;
  if (channel != nullptr) return refuse(EOPNOTSUPP);
  if (depth < 1 || depth > static_cast<int>(kDeepestQueue)) return refuse(EINVAL);
  const Index index = fabric().cqs.claim(context_of(context).traits);
  if (index == kNone) return refuse(ENOMEM);
  Completions& queue = fabric().cqs[index];
  queue.depth = depth;
  queue.ring.first = queue.ring.count = 0;
  made(context, "cq");
  return &(new Cq{{.context = context, .cq_context = user, .cqe = depth}, index})->verbs;
}

int ibv_destroy_cq(ibv_cq* cq) {
  const Lock lock;
  if (own<Cq>(cq).users > 0) return still_in_use(cq->context, "a CQ");
  fabric().cqs[own<Cq>(cq).index].pid = 0;
  destroyed(cq->context, "cq");
  delete &own<Cq>(cq);
  return 0;
}

ibv_ah* ibv_create_ah(ibv_pd* pd, ibv_ah_attr* attr) {
  const Lock lock;
  if (!is_valid_address(context_of(pd->context).traits, *attr)) return refuse(EINVAL);
  ++own<Pd>(pd).users;
  made(pd->context, "ah");
  return &(new Ah{{pd->context, pd}, *attr})->verbs;
}

int ibv_destroy_ah(ibv_ah* ah) {
  const Lock lock;
  --own<Pd>(ah->pd).users;
  destroyed(ah->context, "ah");
  delete &own<Ah>(ah);
  return 0;
}

int ibv_attach_mcast(ibv_qp* /*qp*/, const ibv_gid* /*gid*/, std::uint16_t /*lid*/) { return EOPNOTSUPP; }

ibv_srq* ibv_create_srq(ibv_pd* pd, ibv_srq_init_attr* attr) {
  ibv_srq_init_attr_ex extended{attr->srq_context, attr->attr, IBV_SRQ_INIT_ATTR_PD, IBV_SRQT_BASIC, pd};
  return create_srq_ex(pd->context, &extended);
}

int ibv_modify_srq(ibv_srq* srq, ibv_srq_attr* attr, int mask) {
  const Lock lock;
  Receives& queue = fabric().receives[own<Srq>(srq).index];
  if (mask != IBV_SRQ_LIMIT || attr->srq_limit > queue.depth) return EINVAL;
  queue.limit = attr->srq_limit;
  return 0;
}

int ibv_destroy_srq(ibv_srq* srq) {
  const Lock lock;
  const Srq& ending = own<Srq>(srq);
  if (ending.users > 0) return still_in_use(srq->context, "an SRQ");
  fabric().receives[ending.index].pid = 0;
  --own<Pd>(srq->pd).users;
  if (ending.xrcd != nullptr) {
    --ending.cq->users;
    --ending.xrcd->users;
  }
  destroyed(srq->context, ending.xrcd != nullptr ? "srq XRC" : "srq BASIC");
  delete &ending;
  return 0;
}
