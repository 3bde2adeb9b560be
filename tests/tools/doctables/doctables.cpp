// Prints the product's tables for the manual, the alerts and the Slurm check. './dev golden' puts them in place.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "catalog/counter_table.hpp"
#include "catalog/metrics.hpp"
#include "catalog/symptoms.hpp"
#include "catalog/thresholds.hpp"
#include "core/finding.hpp"
#include "core/text.hpp"
#include "report/text_style.hpp"

namespace {

using namespace rdmatop;

void print_signals() {
  fmt::print("| Signal | Unit | Counted by | Meaning |\n|---|---|---|---|\n");
  for (const Signal signal : all_of_enum<Signal>()) {
    const SignalInfo& info = info_of(signal);
    fmt::print("| `{}` | {} | {} | {} |\n", name_of(signal), name_of(info.unit), name_of(info.side), info.meaning);
  }
}

void print_counters() {
  std::vector<CounterSpec> rows(counter_table().begin(), counter_table().end());
  std::ranges::stable_sort(rows, {}, &CounterSpec::driver);
  std::optional<std::string_view> driver;
  for (const CounterSpec& row : rows) {
    if (driver != row.driver) {
      fmt::print("{}### {}\n\n| Counter | Signal | Bits | Notes |\n|---|---|---|---|\n", driver ? "\n" : "",
                 row.driver.empty() ? "Every driver" : row.driver);
    }
    driver = row.driver;
    std::string name(row.name);
    if (const std::size_t hole = name.find("{}"); hole != std::string::npos) name.replace(hole, 2, "P");
    const bool plain = row.signal && info_of(*row.signal).meaning == row.meaning;
    constexpr auto kBehaviours = names("", ", sticks", ", gauge");
    fmt::print("| `{}/{}` | {} | {}{} | {} |\n", name_of(row.group), name, row.signal ? name_of(*row.signal) : "",
               row.bits, kBehaviours[static_cast<std::size_t>(row.behaviour)], plain ? "" : row.meaning);
  }
}

std::string cause_links(CauseList causes) {
  std::vector<std::string> links;
  for (const Cause* cause : causes.all()) links.push_back(fmt::format("[`{0}`](causes.md#{0})", cause->id));
  return join(links, ", ");
}

/// Prose in lines of at most 120 columns, where `lead` starts a list item.
void print_wrapped(std::string_view lead, const std::string& text) {
  fmt::print("{}", report::TextStyle{.width = 120}.wrap(lead, text));
}

void print_runbook() {
  fmt::print("| Id | In short |\n|---|---|\n");
  for (const FindingId id : all_of_enum<FindingId>()) {
    fmt::print("| [`{0}`](#{0}) | {1} |\n", name_of(id), info_of(id).title);
  }
  for (const FindingId id : all_of_enum<FindingId>()) {
    const FindingInfo& row = info_of(id);
    const std::vector<const Cause*> causes = row.causes.all();
    fmt::print("\n### {}\n\n", name_of(id));
    print_wrapped("", fmt::format("**Do{}:** {}{}", causes.size() > 1 ? ", for the first cause" : "",
                                  causes.front()->drain ? "Drain the host. " : "", causes.front()->action));
    fmt::print("\n");
    print_wrapped("- ", fmt::format("**Meaning:** {}", row.meaning));
    print_wrapped("- ", fmt::format("**{}:** {}.", causes.size() > 1 ? "Causes" : "Cause", cause_links(row.causes)));
    print_wrapped("- ", fmt::format("**Raised:** {}", row.when_raised()));
  }
}

void print_causes() {
  for (const Cause& cause : kCauses) {
    fmt::print("{}### {}\n\n", &cause == kCauses ? "" : "\n", cause.id);
    print_wrapped("", fmt::format("**Do:** {}{}", cause.drain ? "Drain the host. " : "", cause.action));
    print_wrapped("", fmt::format("**Cause** ({}): {}. If so, {}.", name_of(cause.site), cause.title, cause.test));
  }
}

void print_probe_failures() {
  fmt::print("| Failure | Evidence | Causes |\n|---|---|---|\n");
  for (const ProbeFailure id : all_of_enum<ProbeFailure>()) {
    fmt::print("| `{}` | {} | {} |\n", name_of(id), info_of(id).meaning, cause_links(info_of(id).causes));
  }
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

void print_metrics() { fmt::print("{}", describe_metrics()); }

void print_thresholds() {
  fmt::print("| Name | Default | Meaning |\n|---|---|---|\n");
  for (const ThresholdInfo& row : threshold_table()) {
    fmt::print("| `{}` | {} | {} |\n", row.name, Thresholds{}.*row.value, row.meaning);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string_view, void (*)()> tables{{"signals", print_signals},
                                                      {"counters", print_counters},
                                                      {"runbook", print_runbook},
                                                      {"causes", print_causes},
                                                      {"probe-failures", print_probe_failures},
                                                      {"metrics", print_metrics},
                                                      {"alerts", print_alerts},
                                                      {"drain", print_drain_list},
                                                      {"thresholds", print_thresholds}};
  if (argc != 2 || !tables.contains(argv[1])) {
    fmt::print(stderr, "usage: doctables TABLE\n");
    return 2;
  }
  tables.at(argv[1])();
}
