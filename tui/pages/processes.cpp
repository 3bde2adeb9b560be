#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/limits.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "tui/pages/cells.hpp"
#include "tui/pages/owners.hpp"
#include "tui/pages/pages.hpp"

namespace rdmatop::tui {
namespace {

/// What one process holds on one device.
struct DeviceUse {
  const analysis::DeviceActivity* device;
  const analysis::OwnerActivity* activity;
};

/// A process, a kernel module or a job, over all devices.
struct OwnerRow {
  Subject subject;
  std::vector<DeviceUse> uses;
  std::set<int> pids;
  std::vector<std::string> devices;
  std::uint64_t qps = 0, peak_qps = 0;
  bool exact = true;
  std::optional<double> growth;
  const analysis::Limit* limit = nullptr;

  const Owner& first() const { return *uses.front().activity->owner; }
  /// Unknown if any part is.
  std::optional<std::uint64_t> sum(std::optional<std::uint64_t> Owner::* field) const {
    std::uint64_t total = 0;
    for (const DeviceUse& use : uses) {
      if (!(use.activity->owner->*field)) return std::nullopt;
      total += *(use.activity->owner->*field);
    }
    return total;
  }
  void add(const DeviceUse& use);
};

void OwnerRow::add(const DeviceUse& use) {
  const Owner& owner = *use.activity->owner;
  uses.push_back(use);
  if (owner.pid()) pids.insert(*owner.pid());
  if (devices.empty() || devices.back() != use.device->device->name) devices.push_back(use.device->device->name);
  qps += owner.qps;
  peak_qps += use.activity->peak_qps;
  exact = exact && owner.exact;
  if (use.activity->qps_per_second) growth = growth.value_or(0) + *use.activity->qps_per_second;
  for (const analysis::Limit& candidate : use.device->limits) {
    if (analysis::binds(candidate, owner) && (limit == nullptr || candidate.share() > limit->share()))
      limit = &candidate;
  }
}

std::vector<OwnerRow> owner_rows(const Frame& frame, bool by_job) {
  std::vector<OwnerRow> rows;
  std::map<std::string, std::size_t> row_of;
  for (const analysis::DeviceActivity& device : frame.assessment->devices) {
    for (const analysis::OwnerActivity& activity : device.owners) {
      const Subject subject = owner_of(*activity.owner, by_job);
      const auto [entry, is_new] = row_of.emplace(subject.name, rows.size());
      if (is_new) rows.push_back({subject});
      rows[entry->second].add({&device, &activity});
    }
  }
  const auto weight = [](const OwnerRow& row) { return std::pair(row.first().kind != OwnerKind::Kernel, row.qps); };
  std::stable_sort(rows.begin(), rows.end(), [&](const auto& a, const auto& b) { return weight(a) > weight(b); });
  return rows;
}

Document owner_details(const OwnerRow& row, const PageInput& input) {
  Document text{{{}, {row.subject.name, Tone::Strong}}};
  std::vector<std::string> held;
  for (const DeviceUse& use : row.uses) {
    const Owner& owner = *use.activity->owner;
    held.push_back(fmt::format("{}{} on {}{}", owner.exact ? "" : kEstimated, count_of(owner.qps, "QP"),
                               use.device->device->name, row.pids.size() > 1 ? " by " + owner.label() : ""));
  }
  append_list(text, "Holds", {join(held, ", ")});
  if (!row.exact) append_list(text, "", {"~ is an estimate, made without listing the QPs"}, Tone::Dim);
  if (row.limit != nullptr) {
    const Span limit = describe(*row.limit, input.state.thresholds);
    append_list(text, "Limit", {limit.text}, limit.tone);
  }
  if (row.pids.size() != 1) return text;
  const Process& process = row.first().process;
  if (process.pinned_bytes && process.memlock_limit_bytes) {
    const bool unlimited = process.memlock_exempt || process.memlock_limit_bytes == kUnlimited;
    const std::string limit = unlimited ? ", no limit" : " of " + format_bytes(*process.memlock_limit_bytes);
    append_list(text, "Pinned", {format_bytes(*process.pinned_bytes) + limit});
  }
  if (!process.cgroup.empty()) append_list(text, "Cgroup", {process.cgroup});
  std::vector<std::string> settings;
  settings.reserve(process.nccl_settings.size());
  for (const auto& [name, value] : process.nccl_settings) settings.push_back(name + "=" + value);
  if (!settings.empty()) append_list(text, "NCCL", {join(settings, " ")});
  return text;
}

template <std::optional<std::uint64_t> Owner::* field>
Column<OwnerRow> held_column(std::string_view title, int drop_rank) {
  return {{title, Layout::Number, 0, drop_rank},
          [](const OwnerRow& row, const CellContext&) {
            return field == &Owner::mr_bytes ? bytes_cell(row.sum(field)) : count_cell(row.sum(field));
          },
          [](const OwnerRow& row) { return as_number(row.sum(field)); }};
}

Line command_cell(const OwnerRow& row, const CellContext& /*context*/) {
  const Owner& owner = row.first();
  const std::string name = owner_name(&owner, owner.kernel_module);
  if (name.empty()) return text_cell(owner.pid() ? "-" : owner.label(), Tone::Dim);
  return text_cell(name, owner.pid() ? Tone::Strong : Tone::Dim);
}

Line job_cell(const OwnerRow& row, const CellContext& /*context*/) {
  return text_cell(row.first().process.job ? row.first().process.job->label() : "");
}

Table<OwnerRow> owner_table(std::vector<Column<OwnerRow>> columns) {
  using Row = const OwnerRow&;
  using Context = const CellContext&;
  const std::vector<Column<OwnerRow>> holdings{
      {{"DEVICES"},
       [](Row r, Context) {
         return text_cell(r.devices.size() <= 2 ? join(r.devices, " ") : count_of(r.devices.size(), "device"));
       }},
      {{"QPs", Layout::Number, 6},
       [](Row r, Context) { return estimated_if(!r.exact, count_cell(r.qps)); },
       [](Row r) { return as_number(r.qps); }},
      {{"GROWTH", Layout::Number, 7},
       [](Row r, Context) { return growth_cell(r.growth); },
       [](Row r) { return r.growth; }},
      {{"PEAK", Layout::Number, 0, 4},
       [](Row r, Context) { return count_cell(r.peak_qps); },
       [](Row r) { return as_number(r.peak_qps); }},
      {{"LIMIT", Layout::Number, 0, 1},
       [](Row r, Context c) { return limit_cell(r.limit, c.input.state.thresholds); },
       [](Row r) { return r.limit != nullptr ? std::optional(r.limit->share()) : std::nullopt; }},
      held_column<&Owner::cqs>("CQs", 5),
      held_column<&Owner::srqs>("SRQs", 6),
      held_column<&Owner::mrs>("MRs", 5),
      held_column<&Owner::mr_bytes>("MR SIZE", 3),
  };
  columns.insert(columns.end(), holdings.begin(), holdings.end());
  return {std::move(columns), [](Row r) { return r.subject; }, owner_details};
}

ListingPtr list_processes(const PageInput& input) {
  static const Table<OwnerRow> table = owner_table({
      {{"PID", Layout::Number, 5},
       [](const OwnerRow& row, const CellContext&) { return id_cell(row.subject.pid); },
       [](const OwnerRow& row) { return as_number(row.subject.pid); }},
      {{"COMMAND", Layout::Text, 12}, command_cell},
      {{"JOB", Layout::Text, 0, 2}, job_cell},
  });
  return make_listing(table, owner_rows(input.frame, false));
}

ListingPtr list_jobs(const PageInput& input) {
  static const Table<OwnerRow> table = owner_table({
      {{"JOB OR POD"},
       [](const OwnerRow& row, const CellContext&) {
         return text_cell(row.subject.name, row.first().process.job ? Tone::Strong : Tone::Dim);
       }},
      {{"PROCESSES", Layout::Number},
       [](const OwnerRow& row, const CellContext&) { return count_cell(row.pids.size()); },
       [](const OwnerRow& row) { return as_number(row.pids.size()); }},
  });
  return make_listing(table, owner_rows(input.frame, true));
}

void draw_owners(Region region, const PageInput& input, const TableView& table) {
  const std::vector<Blindspot>& blindspots = input.frame.snapshot().host.blindspots;
  for (const Blindspot& blindspot : blindspots) {
    const bool hides_owners =
        blindspot.kind == BlindspotKind::NoNetlink || blindspot.kind == BlindspotKind::PidNamespace;
    if (hides_owners) region.take_top(1).padded().put(0, 0, {severity_mark(Severity::Info), {" " + blindspot.what}});
  }
  const Line title{{input.state.page == Page::Jobs ? "Jobs and pods" : "Processes", Tone::Strong}};
  draw_table_and_details(region, input, table, title, why_no_owner(input.frame), 7);
}

}  // namespace

const PageSpec kProcessesPage{list_processes, draw_owners};
const PageSpec kJobsPage{list_jobs, draw_owners};

}  // namespace rdmatop::tui
