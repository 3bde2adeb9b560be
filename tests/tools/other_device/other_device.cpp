// Makes libibverbs present its devices as a kind that no lab has. All other calls reach the real device.
//
//   LD_PRELOAD=libother_device.so OTHER_DEVICE=iwarp|efa PROGRAM
#include <dlfcn.h>
#include <infiniband/verbs.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace {

int (*real_query_port)(ibv_context*, std::uint8_t, ibv_port_attr*, std::size_t);

template <class Object, class... Arguments>
Object* unsupported(Arguments... /*arguments*/) {
  errno = EOPNOTSUPP;
  return nullptr;
}

// EFA has only datagrams, and neither a link layer nor a LID.
void present_as_efa(verbs_context& verbs) {
  real_query_port = verbs.query_port;
  verbs.query_port = [](ibv_context* context, std::uint8_t port, ibv_port_attr* attributes, std::size_t size) {
    const int error = real_query_port(context, port, attributes, size);
    attributes->link_layer = IBV_LINK_LAYER_UNSPECIFIED;
    attributes->lid = 0;
    return error;
  };
  verbs.open_xrcd = unsupported<ibv_xrcd>;
}

bool presents_as(std::string_view kind) {
  const char* chosen = std::getenv("OTHER_DEVICE");
  return chosen != nullptr && chosen == kind;
}

template <class Function>
Function* real(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(::dlvsym(RTLD_NEXT, name, "IBVERBS_1.1"));
}

}  // namespace

ibv_context* ibv_open_device(ibv_device* device) {
  ibv_context* context = real(ibv_open_device, "ibv_open_device")(device);
  if (context != nullptr && presents_as("iwarp")) device->transport_type = IBV_TRANSPORT_IWARP;
  if (context != nullptr && presents_as("efa")) present_as_efa(*verbs_get_ctx(context));
  return context;
}

ibv_qp* ibv_create_qp(ibv_pd* pd, ibv_qp_init_attr* attributes) {
  if (presents_as("efa") && attributes->qp_type != IBV_QPT_UD) return unsupported<ibv_qp>();
  return real(ibv_create_qp, "ibv_create_qp")(pd, attributes);
}

ibv_srq* ibv_create_srq(ibv_pd* pd, ibv_srq_init_attr* attributes) {
  return presents_as("efa") ? unsupported<ibv_srq>() : real(ibv_create_srq, "ibv_create_srq")(pd, attributes);
}
