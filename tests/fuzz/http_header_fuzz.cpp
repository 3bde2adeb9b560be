// libmicrohttpd parses requests. These are the values that we parse ourselves.
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <tuple>

#include "exporters/http/responses.hpp"
#include "exporters/http/server.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rdmatop::exporters;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  std::ignore = parse_listen_address(input);
  std::ignore = accepts_gzip(input);
  if (Access{.bearer_token = "token"}.admits(input) && input.find("token") == std::string_view::npos) std::abort();
  return 0;
}
