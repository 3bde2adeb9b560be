#include <cstdint>
#include <tuple>

#include "fleet/prometheus_client.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::ignore = rdmatop::fleet::parse_query_answer({reinterpret_cast<const char*>(data), size});
  return 0;
}
