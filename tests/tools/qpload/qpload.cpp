// A workload with a known answer, for checking what a monitor reports.
#include <endian.h>
#include <infiniband/mlx5dv.h>
#include <infiniband/verbs.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr const char* kUsage = R"(usage: qpload MODE DEVICE [KEY=VALUE...]
  hold    Creates QPs, prints "held N errno E", then sleeps.
          count=1 type=rc|uc|ud  rate=N (a second; default all at once)
          reset=N error=N (how many stay in RESET or go to ERR; the rest are in INIT)
          cq=shared|each  srqs=N  mrs=N mr_bytes=4096 (registered first, at the same rate)
          devx=N (mlx5 QPs that the kernel does not list)
          thread=qps|all (create the QPs, or everything, on a thread that then exits)
  churn   Keeps count=N QPs, replacing the oldest every pause_ms=1. Prints "held N errno 0" first.
  send    Sends 16 KiB messages from DEVICE to to=DEVICE; prints "sending", and at the end "status S delivered N".
          seconds=4 retries=7 timeout=14 gid=1 mtu=1024 receive=yes|no linger=no|yes (sleep at the end)
          lkey=good|bad
)";

constexpr unsigned kWritable = IBV_ACCESS_LOCAL_WRITE;

std::map<std::string, std::string> settings;

std::string text(const std::string& key, const std::string& fallback = "") {
  return settings.contains(key) ? settings[key] : fallback;
}

long number(const std::string& key, long fallback) { return std::stol(text(key, std::to_string(fallback))); }

void require(bool ok, const char* what) {
  if (ok) return;
  std::perror(what);
  std::exit(1);
}

struct Side {
  ibv_context* context = nullptr;
  ibv_pd* pd = nullptr;
  ibv_cq* cq = nullptr;
};

Side open_side(const std::string& name) {
  Side side;
  for (ibv_device** device = ibv_get_device_list(nullptr); device != nullptr && *device != nullptr; ++device) {
    if (name == ibv_get_device_name(*device)) side.context = ibv_open_device(*device);
  }
  require(side.context != nullptr, name.c_str());
  side.pd = ibv_alloc_pd(side.context);
  side.cq = ibv_create_cq(side.context, 16, nullptr, nullptr, 0);
  require(side.pd != nullptr && side.cq != nullptr, "allocate PD and CQ");
  return side;
}

ibv_qp* create_qp(const Side& side, ibv_qp_type type, bool own_cq = false) {
  ibv_cq* cq = own_cq ? ibv_create_cq(side.context, 4, nullptr, nullptr, 0) : side.cq;
  ibv_qp_init_attr init{.send_cq = cq, .recv_cq = cq, .cap = {2, 2, 1, 1, 0}, .qp_type = type, .sq_sig_all = 1};
  return cq != nullptr ? ibv_create_qp(side.pd, &init) : nullptr;
}

void move_to_init(ibv_qp* qp) {
  ibv_qp_attr attr{.qp_state = IBV_QPS_INIT, .port_num = 1};
  const int last = qp->qp_type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS;
  require(ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | last) == 0, "INIT");
}

void connect_qp(ibv_qp* qp, const ibv_qp* peer) {
  move_to_init(qp);
  ibv_qp_attr attr{.qp_state = IBV_QPS_RTR, .dest_qp_num = peer->qp_num, .min_rnr_timer = 12};
  attr.path_mtu = static_cast<ibv_mtu>(__builtin_ctzl(number("mtu", 1024)) - 7);
  attr.timeout = number("timeout", 14);
  attr.retry_cnt = attr.rnr_retry = number("retries", 7);
  attr.ah_attr = {
      .grh = {.sgid_index = static_cast<uint8_t>(number("gid", 1)), .hop_limit = 64}, .is_global = 1, .port_num = 1};
  require(ibv_query_gid(peer->context, 1, attr.ah_attr.grh.sgid_index, &attr.ah_attr.grh.dgid) == 0, "query GID");
  ibv_port_attr peer_port{};
  require(ibv_query_port(peer->context, 1, &peer_port) == 0, "query port");
  attr.ah_attr.dlid = peer_port.lid;
  require(ibv_modify_qp(qp, &attr,
                        IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                            IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER) == 0,
          "RTR");
  attr.qp_state = IBV_QPS_RTS;
  require(ibv_modify_qp(qp, &attr,
                        IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
                            IBV_QP_MAX_QP_RD_ATOMIC) == 0,
          "RTS");
}

void announce(long held, int error) {
  std::printf("held %ld errno %d\n", held, error);
  std::fflush(stdout);
}

/// The smallest CREATE_QP command of mlx5_ifc.h. The QP has no queues, so only the emulated firmware takes it.
mlx5dv_devx_obj* create_devx_qp(const Side& side) {
  const std::array<std::uint32_t, 68> command{htobe32(0x500U << 16)};
  std::array<std::uint32_t, 4> answer{};
  return mlx5dv_devx_obj_create(side.context, command.data(), sizeof command, answer.data(), sizeof answer);
}

/// Returns the QPs made; `error` is the errno that stopped it, or 0.
long fill(const Side& side, int& error) {
  const long rate = number("rate", 0);
  const auto made = [&](const void* object) {
    error = object == nullptr ? errno : 0;
    if (rate > 0) usleep(1000000 / rate);
    return object != nullptr;
  };
  for (long i = 0, bytes = number("mr_bytes", 4096); i < number("mrs", 0); ++i) {
    if (!made(ibv_reg_mr(side.pd, std::aligned_alloc(4096, bytes), bytes, kWritable))) return 0;
  }
  for (long i = 0; i < number("srqs", 0); ++i) {
    ibv_srq_init_attr init{.attr = {.max_wr = 4, .max_sge = 1}};
    if (!made(ibv_create_srq(side.pd, &init))) return 0;
  }
  for (long i = 0; i < number("devx", 0); ++i) {
    if (!made(create_devx_qp(side))) return 0;
  }
  const ibv_qp_type type = text("type") == "ud" ? IBV_QPT_UD : text("type") == "uc" ? IBV_QPT_UC : IBV_QPT_RC;
  const long count = number("count", 1), in_reset = number("reset", 0), in_error = number("error", 0);
  const bool own_cq = text("cq") == "each";
  for (long held = 0; held < count; ++held) {
    ibv_qp* qp = create_qp(side, type, own_cq);
    if (!made(qp)) return held;
    if (held >= in_reset) move_to_init(qp);
    ibv_qp_attr broken{.qp_state = IBV_QPS_ERR};
    if (held >= count - in_error) require(ibv_modify_qp(qp, &broken, IBV_QP_STATE) == 0, "ERR");
  }
  return count;
}

void hold(const std::string& device) {
  Side side;
  long held = 0;
  int error = 0;
  if (text("thread") != "all") side = open_side(device);
  const auto work = [&] {
    if (side.context == nullptr) side = open_side(device);
    held = fill(side, error);
  };
  if (settings.contains("thread")) {
    std::thread(work).join();
  } else {
    work();
  }
  announce(held, error);
  pause();
}

[[noreturn]] void churn(const std::string& device) {
  const Side side = open_side(device);
  std::vector<ibv_qp*> ring(number("count", 100));
  for (std::size_t made = 0;; ++made) {
    if (made == ring.size()) announce(static_cast<long>(made), 0);
    ibv_qp*& slot = ring[made % ring.size()];
    if (slot != nullptr) {
      ibv_destroy_qp(slot);
      usleep(1000 * number("pause_ms", 1));
    }
    slot = create_qp(side, IBV_QPT_RC);
    require(slot != nullptr, "create QP");
    move_to_init(slot);
  }
}

ibv_wc_status await_completion(ibv_cq* cq) {
  ibv_wc completion{};
  while (ibv_poll_cq(cq, 1, &completion) == 0) usleep(500);
  return completion.status;
}

void send_messages(const std::string& device) {
  static std::array<char, 16384> buffer;
  const Side from = open_side(device), to = open_side(text("to", device));
  ibv_qp *sender = create_qp(from, IBV_QPT_RC), *receiver = create_qp(to, IBV_QPT_RC);
  const ibv_mr* source = ibv_reg_mr(from.pd, buffer.data(), buffer.size(), 0);
  const ibv_mr* target = ibv_reg_mr(to.pd, buffer.data(), buffer.size(), kWritable);
  require(sender != nullptr && receiver != nullptr && source != nullptr && target != nullptr, "create QPs and MRs");
  connect_qp(sender, receiver);
  connect_qp(receiver, sender);
  std::puts("sending");
  std::fflush(stdout);

  ibv_sge out{reinterpret_cast<uintptr_t>(buffer.data()), buffer.size(),
              text("lkey") == "bad" ? ~source->lkey : source->lkey};
  ibv_sge in{reinterpret_cast<uintptr_t>(buffer.data()), buffer.size(), target->lkey};
  ibv_send_wr send{.sg_list = &out, .num_sge = 1, .opcode = IBV_WR_SEND}, *bad_send = nullptr;
  ibv_recv_wr receive{.sg_list = &in, .num_sge = 1}, *bad_receive = nullptr;
  const bool post_receives = text("receive") != "no";
  ibv_wc_status status = IBV_WC_SUCCESS;
  long delivered = 0;
  for (const std::time_t end = std::time(nullptr) + number("seconds", 4); std::time(nullptr) < end; ++delivered) {
    if (post_receives) require(ibv_post_recv(receiver, &receive, &bad_receive) == 0, "post receive");
    require(ibv_post_send(sender, &send, &bad_send) == 0, "post send");
    status = await_completion(from.cq);
    if (status != IBV_WC_SUCCESS) break;
    await_completion(to.cq);
  }
  std::printf("status %d delivered %ld\n", status, delivered);
  std::fflush(stdout);
  if (text("linger") == "yes") pause();
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const std::map<std::string, void (*)(const std::string&)> modes{
      {"hold", hold}, {"churn", churn}, {"send", send_messages}};
  if (arguments.size() < 2 || !modes.contains(arguments[0])) {
    std::fputs(kUsage, stderr);
    return 2;
  }
  for (std::size_t i = 2; i < arguments.size(); ++i) {
    const std::size_t equals = arguments[i].find('=');
    settings[arguments[i].substr(0, equals)] = arguments[i].substr(equals + 1);
  }
  modes.find(arguments[0])->second(arguments[1]);
}
