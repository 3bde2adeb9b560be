#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "os/unique_fd.hpp"
#include "probes/memory/scratch.hpp"
#include "probes/protocol/messages.hpp"
#include "probes/transports.hpp"
#include "probes/verbs/owners.hpp"

namespace rdmatop::probes {

/// The verbs objects of one transport at one end, from creation to destruction.
class VerbsResources {
 public:
  struct Setup {
    Open request;
    QueueSizes sizes;
    int xrcd_file = -1;
    /// An XRC receiving process has an SRQ and no QP; the process that has the QPs has no SRQ.
    bool xrc_receiver = false;
  };

  explicit VerbsResources(Setup setup) : setup_(std::move(setup)) {}
  VerbsResources(const VerbsResources&) = delete;
  VerbsResources& operator=(const VerbsResources&) = delete;
  ~VerbsResources();

  Checked<Opened> create();
  Checked<> set_remote(const SetRemote& other);
  Checked<> modify_qps(Transition transition);
  Checked<Ece> query_ece() const;
  Checked<> set_ece(const Ece& ece);
  Checked<> open_target(std::uint32_t qpn);
  Checked<> arm_limit(std::uint32_t limit);
  Checked<Count> take_limit_events(bool wait);
  Checked<> join_group();
  Checked<> destroy();

  /// One work request. Its buffer is part of scratch().
  struct Work {
    Operation operation = Operation::Send;
    std::uint64_t id = 0;
    Bytes buffer;
    std::uint32_t from_qp = 0, to_qp = 0;
    bool to_group = false;
    bool signalled = true;
    std::uint32_t immediate = 0;
    Target target;  ///< With the address of this very message.
  };
  Checked<> post(const Work& work);
  /// To the SRQ if there is one.
  Checked<> post_receive(std::uint32_t qp, std::uint64_t id, Bytes buffer);
  /// The next completion, if there is one yet. It may be a failed one.
  Checked<std::optional<ibv_wc>> poll();
  /// With the failure that the status alone shows.
  Fault completion_failed(const std::string& step, const ibv_wc& completion) const;

  Transport transport() const { return setup_.request.transport; }
  std::uint32_t qp_count() const { return setup_.request.qps; }
  Duration timeout() const { return std::chrono::milliseconds(setup_.request.timeout_ms); }
  Bytes scratch() const { return {scratch_.get(), kScratchBytes}; }
  /// Which QP a receive came in on. Unknown in an XRC receiving process.
  std::optional<std::uint32_t> qp_index(std::uint32_t qpn) const;
  const Target& first_target() const { return remote_->remote.targets.front(); }
  bool can_send() const { return sending_ && (transport() != Transport::Ud || address_handles_.size() >= qp_count()); }
  bool can_receive() const { return srq_ || (!send_qps_.empty() && transport() != Transport::Xrc); }

 private:
  struct Unmap {
    void operator()(std::uint8_t* memory) const;
  };

  const std::string& device() const { return setup_.request.device; }
  int remote_access() const;
  Checked<> open_domain();
  Checked<> create_srq();
  Checked<Owned<ibv_qp>> create_qp(const QpKind& kind);
  Checked<Target> register_scratch();
  ibv_ah_attr remote_address(std::uint32_t qp) const;
  ibv_qp_attr attributes_for(std::uint32_t qp, std::uint32_t remote_qpn) const;
  Checked<> modify_qp(ibv_qp* qp, const QpKind& kind, ibv_qp_attr attributes, Transition transition) const;
  Checked<> create_address_handles();
  Checked<ibv_ah*> group_handle();
  Fault explain_address_refusal(const Fault& refusal) const;
  void leave_group();

  Setup setup_;
  std::uint32_t psn_ = 0;
  std::uint32_t inline_bytes_ = 0;
  std::optional<SetRemote> remote_;
  bool sending_ = false;
  std::size_t attached_ = 0;
  UniqueFd membership_;

  std::unique_ptr<std::uint8_t, Unmap> scratch_;
  Owned<ibv_context> context_;
  Owned<ibv_xrcd> xrcd_;
  Owned<ibv_pd> pd_;
  Owned<ibv_mr> mr_;
  Owned<ibv_cq> cq_;
  Owned<ibv_srq> srq_;
  std::vector<Owned<ibv_ah>> address_handles_;  ///< One for each QP, then perhaps the group's.
  std::vector<Owned<ibv_qp>> send_qps_;
  std::vector<Owned<ibv_qp>> tgt_qps_;
};

}  // namespace rdmatop::probes
