#include <algorithm>

#include "analysis/links/module_levels.hpp"
#include "analysis/links/pcie_path.hpp"
#include "exporters/prometheus/sections.hpp"

namespace rdmatop::exporters {
namespace {

/// Adds series whose labels begin with a cable's device, port and bond member.
struct CableSeries {
  Families& page;
  std::string_view device, port, member;

  template <class Value, class... Labels>
  void add(Metric metric, Value value, const Labels&... labels) const {
    page.add(metric, {device, port, member, labels...}, value);
  }
};

void add_module_metrics(const CableSeries& series, const Module& module, bool link_up) {
  series.add(Metric::ModuleInfo, 1, module.vendor, module.part, module.serial);
  series.add(Metric::ModuleTemperature, module.celsius);
  for (const auto& [direction, light] : {std::pair{"rx", &module.rx}, std::pair{"tx", &module.tx}}) {
    const auto weakest = link_up ? analysis::weakest_lane(*light, {}) : std::nullopt;
    if (!weakest) continue;
    series.add(Metric::ModuleLight, weakest->dbm, direction);
    series.add(Metric::ModuleLightMargin, weakest->margin_db, direction);
  }
}

void add_cable_metrics(const CableSeries& series, const analysis::CableActivity& activity) {
  using enum CableCount;
  const Cable& cable = *activity.cable;
  if (cable.far_end) series.add(Metric::FarEndInfo, 1, cable.far_end->switch_name(), cable.far_end->port);
  if (cable.counts[FarSymbolErrors])
    series.add(Metric::FarEndErrors, std::max(cable.counts[FarSymbolErrors], cable.counts[FarRcvErrors]));
  series.add(Metric::XmitWait, cable.counts[XmitWait], "local");
  series.add(Metric::XmitWait, cable.counts[FarXmitWait], "remote");
  series.add(Metric::BitErrorRatio, activity.raw_ber, "raw");
  series.add(Metric::BitErrorRatio, activity.effective_ber, "effective");
  std::optional<unsigned> worst_bin;
  for (const FecBin& bin : activity.rise.histogram) worst_bin = bin.codewords > 0 ? bin.high : worst_bin.value_or(0);
  series.add(Metric::FecWorstBin, worst_bin);
  if (cable.module) add_module_metrics(series, *cable.module, cable.link_up);
}

}  // namespace

void add_link_metrics(Families& page, const analysis::DeviceActivity& activity) {
  const Device& device = *activity.device;
  for (const analysis::PortActivity& port : activity.ports) {
    const std::string number = std::to_string(port.port->number);
    for (const analysis::CableActivity& cable : port.cables)
      add_cable_metrics({page, device.name, number, cable.cable->member}, cable);
  }
  if (!device.pci || device.assignable) return;
  if (const auto link = analysis::weakest_pcie_link(*device.pci); link && link->possible.bits_per_second() > 0)
    page.add(Metric::PcieBandwidth, {device.name}, link->now.bits_per_second() / link->possible.bits_per_second());
  if (const auto aer = analysis::aer_of_path(*device.pci)) {
    page.add(Metric::PcieErrors, {device.name, "corrected"}, aer->corrected);
    page.add(Metric::PcieErrors, {device.name, "nonfatal"}, aer->nonfatal);
    page.add(Metric::PcieErrors, {device.name, "fatal"}, aer->fatal);
  }
}

}  // namespace rdmatop::exporters
