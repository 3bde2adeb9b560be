#include <cstdlib>
#include <string>
#include <tuple>

#include "catalog/accl_fields.hpp"
#include "probes/registers/routing.hpp"
#include "probes/registers/tool_output.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rdmatop;
  const std::string text(data, data + size);
  if (const auto rows = probes::parse_register_table(text)) {
    std::ignore = probes::named_accl_values(*rows);
    const auto raw = probes::raw_accl_values(*rows);
    if (raw && raw->size() != accl_fields().size()) std::abort();
  }
  const auto failure = probes::tool_failure("mstreg", {.status = 1, .err = text});
  if (!failure || failure->message.size() > 400) std::abort();
  if (const auto settings = probes::parse_accl_settings({text})) {
    for (const auto& [field, value] : *settings) {
      if (!find_accl_field(field)->admits(value)) std::abort();
    }
  }
  return 0;
}
