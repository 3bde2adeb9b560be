#include "probes/verbs/creation.hpp"

#include <fmt/format.h>

#include <array>

#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::probes {
namespace {

/// Room for a work request's own segments, beside its scatter entries and inline data.
constexpr std::uint64_t kRequestHeaderBytes = 128;

struct QpAttribute {
  std::string_view name;
  std::uint32_t ibv_qp_cap::* field;
  std::uint32_t minimum;
  bool is_depth = false;
};

constexpr std::array<QpAttribute, 5> kQpAttributes{{
    {"max_inline_data", &ibv_qp_cap::max_inline_data, 0},
    {"max_send_sge", &ibv_qp_cap::max_send_sge, 1},
    {"max_recv_sge", &ibv_qp_cap::max_recv_sge, 1},
    {"max_send_wr", &ibv_qp_cap::max_send_wr, 1, true},
    {"max_recv_wr", &ibv_qp_cap::max_recv_wr, 1, true},
}};

bool is_accepted(const QpParameters& parameters) { return Owned<ibv_qp>(try_create_qp(parameters)) != nullptr; }

std::uint32_t largest_accepted(QpParameters parameters, const QpAttribute& attribute, std::uint32_t refused) {
  std::uint32_t accepted = attribute.minimum;
  while (refused - accepted > 1) {
    const std::uint32_t tried = accepted + (refused - accepted) / 2;
    parameters.sizes.*attribute.field = tried;
    if (is_accepted(parameters)) {
      accepted = tried;
    } else {
      refused = tried;
    }
  }
  return accepted;
}

/// Searching for the deepest queue would create QPs of gigabytes, so for a depth this reports max_qp_wr.
std::string describe_accepted(const QpParameters& parameters, const QpAttribute& attribute, std::uint32_t refused) {
  if (!attribute.is_depth) return fmt::format("{} is accepted", largest_accepted(parameters, attribute, refused));
  ibv_device_attr device_attr{};
  if (ibv_query_device(parameters.pd->context, &device_attr) != 0)
    return fmt::format("{} is accepted", attribute.minimum);
  if (refused > static_cast<std::uint32_t>(device_attr.max_qp_wr))
    return fmt::format("max_qp_wr is {}", device_attr.max_qp_wr);
  return fmt::format("max_qp_wr is {}, but more SGEs or inline data leave room for fewer", device_attr.max_qp_wr);
}

/// Starts from the smallest QP, which the device accepts, and restores the attributes one at a time. This also finds
/// two bad attributes at once.
std::vector<std::string> attributes_at_fault(const QpParameters& asked, QpParameters working) {
  std::vector<std::string> found;
  for (const QpAttribute& attribute : kQpAttributes) {
    const std::uint32_t wanted = asked.sizes.*attribute.field;
    working.sizes.*attribute.field = wanted;
    if (wanted <= attribute.minimum || is_accepted(working)) continue;
    found.push_back(
        fmt::format("{}={} is too large ({})", attribute.name, wanted, describe_accepted(working, attribute, wanted)));
    working.sizes.*attribute.field = attribute.minimum;
  }
  return found;
}

std::uint64_t max_pinned_by(const ibv_qp_cap& sizes) {
  const std::uint64_t request = kRequestHeaderBytes + sizes.max_inline_data + sizeof(ibv_sge) * sizes.max_send_sge;
  // Providers round both the requests and the queues up to powers of two.
  return kQueuePinBytes + 4 * request * (std::uint64_t{sizes.max_send_wr} + sizes.max_recv_wr);
}

}  // namespace

Checked<Owned<ibv_context>> open_context(const std::string& device) {
  Result<Owned<ibv_context>> context = open_device(device);
  heartbeat();
  if (context) return *std::move(context);
  Fault refusal = call_failed("ibv_open_device", context.error().errno_value);
  refusal.failure = ProbeFailure::CallFailed;
  return explain_by_limit(refusal, {.device = device, .context = true});
}

ibv_qp_cap capabilities(const QueueSizes& sizes) {
  return {sizes.depth, sizes.depth, sizes.scatter_entries, sizes.scatter_entries, sizes.inline_bytes.value_or(0)};
}

ibv_qp* try_create_qp(const QpParameters& parameters) {
  heartbeat();
  if (parameters.type == IBV_QPT_XRC_RECV) {
    ibv_qp_init_attr_ex target{.qp_type = parameters.type, .comp_mask = IBV_QP_INIT_ATTR_XRCD, .xrcd = parameters.xrcd};
    return ibv_create_qp_ex(parameters.xrcd->context, &target);
  }
  const bool initiator = parameters.type == IBV_QPT_XRC_SEND;
  ibv_qp_init_attr_ex attributes{.send_cq = parameters.cq,
                                 .recv_cq = initiator ? nullptr : parameters.cq,
                                 .srq = parameters.srq,
                                 .cap = parameters.sizes,
                                 .qp_type = parameters.type,
                                 .comp_mask = IBV_QP_INIT_ATTR_PD,
                                 .pd = parameters.pd};
  if (initiator || parameters.srq != nullptr) attributes.cap.max_recv_wr = attributes.cap.max_recv_sge = 0;
  return ibv_create_qp_ex(parameters.pd->context, &attributes);
}

Fault explain_qp_refusal(const QpParameters& parameters, int errno_value) {
  const std::string device = ibv_get_device_name(parameters.pd->context->device);
  const Fault refusal = call_failed("ibv_create_qp", errno_value);
  if (refusal.failure == ProbeFailure::NotSupported) {
    return refusal.because(ProbeFailure::NotSupported, "the device does not support this QP type");
  }
  Fault blamed = explain_by_limit(refusal, {.device = device, .pinned_bytes = max_pinned_by(parameters.sizes)});
  if (blamed.failure != refusal.failure) return blamed;

  QpParameters minimum = parameters;
  for (const QpAttribute& attribute : kQpAttributes) minimum.sizes.*attribute.field = attribute.minimum;
  if (is_accepted(minimum)) {
    const std::vector<std::string> found = attributes_at_fault(parameters, minimum);
    if (!found.empty()) return refusal.because(ProbeFailure::AttributeRefused, join(found, ", and "));
    return refusal.because(ProbeFailure::DeviceLimit, "a second try worked, so the device is almost out of QPs");
  }
  for (const ibv_qp_type other : {IBV_QPT_RC, IBV_QPT_UD}) {
    if (errno_value == EINVAL && other != parameters.type &&
        is_accepted({other, minimum.pd, minimum.cq, {}, {}, minimum.sizes})) {
      return refusal.because(ProbeFailure::NotSupported, "the device supports other QP types, but not this one");
    }
  }
  return refusal.because(
      ProbeFailure::DeviceLimit,
      errno_value == EAGAIN
          ? "even the smallest QP is refused: the firmware is out of context memory, or a cgroup "
            "above the ones visible here is full"
          : "even the smallest QP is refused, and no limit on this process is reached: the device is out of QPs");
}

}  // namespace rdmatop::probes
