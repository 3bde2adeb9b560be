#include <cstdint>
#include <cstdlib>

#include "exporters/http/listener.hpp"
#include "exporters/http/responder.hpp"

using namespace rdmatop::exporters;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static Responder responder(Access{.bearer_token = "token"});
  static const PagePtr page = make_page("rdma_devices 1\n");
  responder.publish(page);

  const std::string_view input(reinterpret_cast<const char*>(data), size);
  static_cast<void>(ListenAddress::parse(input));
  const std::string request = std::string(input.substr(0, kLargestRequest - 4)) + "\r\n\r\n";
  const Reply reply = responder.answer(request, true);
  // The library decodes %XX in a header's value.
  const bool may_hold_token = request.find("token") != std::string::npos || request.find('%') != std::string::npos;
  if (!reply.body.empty() && !may_hold_token) std::abort();
  return 0;
}
