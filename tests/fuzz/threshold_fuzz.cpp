#include <cstdint>
#include <cstdlib>
#include <string>

#include "catalog/thresholds.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rdmatop;
  Thresholds thresholds;
  const bool taken = static_cast<bool>(set_threshold(thresholds, std::string(data, data + size)));
  for (const ThresholdInfo& row : threshold_table()) {
    const double value = thresholds.*row.value;
    if (!(value >= 0 && value <= row.max()) || (!taken && value != Thresholds{}.*row.value)) std::abort();
  }
  return 0;
}
