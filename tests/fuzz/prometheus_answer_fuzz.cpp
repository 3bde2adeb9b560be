#include <cstdint>
#include <tuple>

#include "triage/evidence/prometheus_client.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::ignore = rdmatop::triage::parse_query_answer({reinterpret_cast<const char*>(data), size});
  return 0;
}
