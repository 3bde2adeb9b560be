// Prints the product's tables for the manual, the alerts and the Slurm check. './dev golden' puts them in place.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "catalog/counter_table.hpp"
#include "catalog/metrics.hpp"
#include "catalog/symptoms.hpp"
#include "core/finding.hpp"
#include "core/text.hpp"

namespace {

using namespace rdmatop;

void print_signals() {
  fmt::print("| Signal | Counted by | Meaning | On mlx5 |\n|---|---|---|---|\n");
  for (const Signal signal : all_of_enum<Signal>()) {
    std::vector<std::string> counters;
    for (const CounterSpec& row : counter_table()) {
      const bool is_a_copy = row.group == CounterGroup::PortExtended || name_of(row.group) == "netdev";
      if (row.signal != signal || is_a_copy || (!row.driver.empty() && row.driver != "mlx5")) continue;
      const std::string name = "`" + fmt::format(fmt::runtime(row.name), "P") + "`";
      if (std::ranges::count(counters, name) == 0) counters.push_back(name);
    }
    const SignalInfo& info = info_of(signal);
    fmt::print("| `{}` | {} | {} | {} |\n", name_of(signal), name_of(info.side), info.meaning, join(counters, ", "));
  }
}

void print_runbook() {
  fmt::print("| Finding | Is | For its likeliest cause |\n|---|---|---|\n");
  for (const FindingId id : all_of_enum<FindingId>()) {
    const FindingInfo& row = info_of(id);
    fmt::print("| <a id=\"{0}\"></a>`{0}` | {1} | {2} |\n", name_of(id), row.title, row.causes.all().front()->action);
  }
}

void print_causes() {
  fmt::print("| Cause | Site | Is |\n|---|---|---|\n");
  for (const Cause& cause : kCauses)
    fmt::print("| `{}` | {}{} | {} |\n", cause.id, name_of(cause.site), cause.drain ? ", drain" : "", cause.title);
}

void print_probe_failures() {
  fmt::print("| Failure | Evidence |\n|---|---|\n");
  for (const ProbeFailure id : all_of_enum<ProbeFailure>())
    fmt::print("| `{}` | {} |\n", name_of(id), info_of(id).meaning);
}

void print_alerts() {
  fmt::print("export const findings: FindingRow[] = [\n");
  for (const FindingId id : all_of_enum<FindingId>()) {
    const FindingInfo& row = info_of(id);
    const std::vector<const Cause*> causes = row.causes.all();
    fmt::print(
        "  {{ id: \"{}\", kind: \"{}\", minutes: {}, alertsAsNote: {}, title: \"{}\",\n    meaning: \"{}\",\n    "
        "action: \"{}{}\" }},\n",
        name_of(id), name_of(row.kind), row.alert_after / 1min, row.alerts_as_note, row.title, row.meaning,
        causes.size() > 1 ? "Most often: " : "", causes.front()->action);
  }
  fmt::print("];\n");
}

void print_drain_list() {
  std::vector<std::string> ids;
  for (const FindingId id : all_of_enum<FindingId>()) {
    if (info_of(id).causes.all().front()->drain) ids.emplace_back(name_of(id));
  }
  fmt::print("DRAIN_ON={}\n", join(ids, ","));
}

/// Without those that are named after a signal.
void print_metrics() {
  fmt::print("| Metric | Meaning |\n|---|---|\n");
  for (const MetricSpec* row : metric_table()) fmt::print("| `{}` | {} |\n", row->name, row->help);
  for (const Signal signal : all_of_enum<Signal>()) {
    const MetricSpec* row = spec_of(signal);
    if (row != nullptr && row->name != fmt::format("rdma_port_{}_total", name_of(signal)))
      fmt::print("| `{}` | {} |\n", row->name, row->help);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string_view, void (*)()> tables{
      {"signals", print_signals},

      {"runbook", print_runbook}, {"causes", print_causes}, {"probe-failures", print_probe_failures},
      {"metrics", print_metrics}, {"alerts", print_alerts}, {"drain", print_drain_list}};
  if (argc != 2 || !tables.contains(argv[1])) {
    fmt::print(stderr, "usage: doctables TABLE\n");
    return 2;
  }
  tables.at(argv[1])();
}
