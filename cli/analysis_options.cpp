#include "cli/analysis_options.hpp"

#include <array>
#include <utility>

namespace rdmatop::cli {

void add_max_qp_option(Command& command, analysis::AnalyzerOptions& options) {
  command.bounded("--max-qp", options.max_qp, 1, UINT32_MAX,
                  "The number of QPs that a device can really create; it can be half of its max_qp");
}

void add_threshold_option(Command& command, analysis::AnalyzerOptions& options) {
  command.add({.name = "--threshold",
               .value_name = "NAME=VALUE",
               .help = "Change when a finding is raised; rdmatop doctor --list-thresholds shows the names",
               .take = [&options](std::string_view text) -> Status {
                 for (const std::string_view item : split(text, ',')) {
                   TRY(set_threshold(options.thresholds, item));
                 }
                 return {};
               },
               .repeats = true});
}

void add_analysis_options(Command& command, analysis::AnalyzerOptions& options) {
  add_threshold_option(command, options);
  add_max_qp_option(command, options);
  command.bounded("--expect-devices", options.expected_devices, 1, UINT16_MAX,
                  "Raise device_missing when there are fewer devices than this");
  // In the order of Property.
  constexpr std::array<std::pair<const char*, const char*>, kEnumNames<analysis::Property>.size()> kValues{
      {{"RATE", "Raise config_drift at any other link rate, such as 400G; GLOB=RATE for some devices"},
       {"LAYER", "The same for the link layer: InfiniBand or Ethernet"},
       {"BYTES", "The same for the RDMA MTU, such as 4096, or the interface's, such as 9000"},
       {"VERSION", "The same for the firmware; A|B allows either"},
       {"LINK", "The same for the NIC's PCIe link, such as gen5x16"},
       {"on|off", "The same for adaptive routing on RoCE; needs --registers"},
       {"LIST", "The same for the priorities with PFC, such as 3, or off"},
       {"dscp|pcp", "The same for what picks a packet's priority"}}};
  for (const analysis::Property property : all_of_enum<analysis::Property>()) {
    const auto [value_name, help] = kValues.at(static_cast<std::size_t>(property));
    command.add(
        {.name = "--expect-" + std::string(name_of(property)),
         .value_name = value_name,
         .help = help,
         .take = [&options, property](
                     std::string_view text) { return analysis::add_expectation(options.expected, property, text); },
         .repeats = true});
  }
}

}  // namespace rdmatop::cli
