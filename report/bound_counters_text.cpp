#include <fmt/format.h>

#include "catalog/drivers.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "report/snapshot_report.hpp"
#include "report/text_table.hpp"

namespace rdmatop::report {
namespace {

std::string owner_of_set(const Device& device, const BoundCounters& set) {
  if (!set.pid) return fmt::format("set {}", set.id);
  for (const Owner& owner : device.owners) {
    if (owner.pid() == set.pid) return owner.label();
  }
  return fmt::format("pid {}", *set.pid);
}

std::string counters_above_zero(const BoundCounters& set) {
  std::vector<std::string> moved;
  for (const Counter& counter : set.counters) {
    if (counter.value.value_or(0) > 0)
      moved.push_back(fmt::format("{}={}", counter.name, format_count(*counter.value)));
  }
  return moved.empty() ? "all zero" : join(moved, " ");
}

}  // namespace

std::string bound_counters_text(const Snapshot& snapshot, const TextStyle& style) {
  TextTable table({{"PORT"}, {"OWNER"}, {"QPS", Align::Right}, {"COUNTERS"}});
  std::vector<std::string> ways_to_bind;
  for (const Device& device : snapshot.devices) {
    for (const Port& port : device.ports) {
      for (const BoundCounters& set : port.bound_counters) {
        table.add({port_name(device.name, port.number), owner_of_set(device, set), format_count(set.qps),
                   counters_above_zero(set)});
      }
    }
    if (ways_to_bind.empty() && traits_of(device.driver).binds_counters) {
      ways_to_bind.push_back("rdmatop counters bind --device " + shell_quote(device.name) +
                             "  # before the job starts");
    }
  }
  if (!table.empty()) return table.render(style);
  if (ways_to_bind.empty())
    return "No device here can keep counters for each process: only the mlx5 and ionic drivers do.\n";
  return "No QPs are bound to counters of their own.\n" + style.next_steps(ways_to_bind);
}

}  // namespace rdmatop::report
