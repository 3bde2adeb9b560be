// Prints the product's tables as the manual has them, for the test that keeps the two alike.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "catalog/counter_table.hpp"
#include "catalog/symptoms.hpp"
#include "catalog/thresholds.hpp"
#include "core/finding.hpp"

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

void print_findings() {
  fmt::print("| Id | In short |\n|---|---|\n");
  for (const FindingId id : all_of_enum<FindingId>()) {
    fmt::print("| [`{0}`](#{0}) | {1} |\n", name_of(id), info_of(id).title);
  }
}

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
                                                      {"findings", print_findings},
                                                      {"thresholds", print_thresholds}};
  if (argc != 2 || !tables.contains(argv[1])) {
    fmt::print(stderr, "usage: doctables signals|counters|findings|thresholds\n");
    return 2;
  }
  tables.at(argv[1])();
}
