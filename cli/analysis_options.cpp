#include "cli/analysis_options.hpp"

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
               }});
}

void add_analysis_options(Command& command, analysis::AnalyzerOptions& options) {
  add_threshold_option(command, options);
  add_max_qp_option(command, options);
  command.bounded("--expect-devices", options.expected_devices, 1, UINT16_MAX,
                  "Raise device_missing when there are fewer devices than this");
}

}  // namespace rdmatop::cli
