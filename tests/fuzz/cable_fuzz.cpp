// The same bytes as a module's memory, as a ConnectX's registers, as lldpcli's output and as ibnetdiscover's.
#include <cmath>
#include <cstdlib>
#include <tuple>

#include "analysis/links/link_facts.hpp"
#include "collector/links/lldp.hpp"
#include "collector/links/module_memory.hpp"
#include "collector/links/topology.hpp"
#include "core/text.hpp"
#include "probes/links/link_registers.hpp"

namespace {

void describe(const rdmatop::Cable& cable) {
  using namespace rdmatop;
  const Device device;
  const Port port;
  const analysis::CableActivity activity{.cable = &cable, .span = 1s, .rise = cable.counts};
  for (const analysis::LinkFact& fact : analysis::link_facts({&device, &port, &activity}, {})) {
    if (printable(fact.text) != fact.text) std::abort();
  }
  if (cable.module && !std::ranges::all_of(cable.module->rx.milliwatts, [](double v) { return std::isfinite(v); }))
    std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rdmatop;
  const std::string bytes(data, data + size);
  const auto module =
      collector::decode_module([&](unsigned page, unsigned offset, unsigned length) -> Result<std::string> {
        const std::size_t at = offset < 128 ? offset : offset + std::size_t{128} * std::min(page, 4U);
        return at < size ? Result<std::string>(bytes.substr(at, length)) : Error{"no such page"};
      });
  if (module) describe({.link_up = true, .module = *module});

  Cable cable{.link_up = size % 2 == 0};
  const auto read = [&](const probes::RawRegister& wanted) -> Result<std::vector<std::uint32_t>> {
    std::vector<std::uint32_t> register_words(wanted.bytes / 4);
    bytes.copy(reinterpret_cast<char*>(register_words.data()), wanted.bytes);
    return register_words;
  };
  probes::read_link_registers(
      read, {CablePart::Module, CablePart::BitErrors, CablePart::Histogram, CablePart::LastDown}, cable);
  describe(cable);

  for (const auto& [interface, end] : collector::parse_lldp_neighbours(bytes).value_or({})) describe({.far_end = end});
  for (const auto& [guid, end] : collector::parse_topology(bytes).value_or({})) describe({.far_end = end});
  return 0;
}
