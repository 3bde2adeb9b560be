#include <fmt/format.h>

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

/// What one process uses on one device.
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
  std::uint64_t qps = 0, devx_qps = 0, peak_qps = 0;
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
  devx_qps += owner.devx_qps;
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
  const auto weight = [](const OwnerRow& row) {
    return std::pair(row.first().kind != OwnerKind::Kernel, row.qps + row.devx_qps);
  };
  std::stable_sort(rows.begin(), rows.end(), [&](const auto& a, const auto& b) { return weight(a) > weight(b); });
  return rows;
}

Document owner_details(const OwnerRow& row, const PageInput& input) {
  Document text{{{}, {row.subject.name, Tone::Strong}}};
  std::vector<std::string> owned;
  for (const DeviceUse& use : row.uses) {
    const Owner& owner = *use.activity->owner;
    owned.push_back(fmt::format("{}{}{} on {}{}", owner.exact ? "" : kEstimated, count_of(owner.qps, "QP"),
                                owner.devx_qps > 0 ? " and " + count_of(owner.devx_qps, "DEVX QP") : "",
                                use.device->device->name, row.pids.size() > 1 ? " in " + owner.label() : ""));
  }
  append_list(text, "Owns", {join(owned, ", ")});
  if (!row.exact) append_list(text, "", {"~ marks an estimate: the QPs have not been listed yet"}, Tone::Dim);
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
  if (!process.user.empty()) append_list(text, "User", {process.user});
  if (!process.cgroup.empty()) append_list(text, "Cgroup", {process.cgroup});
  std::vector<std::string> settings;
  settings.reserve(process.nccl_settings.size());
  for (const auto& [name, value] : process.nccl_settings) settings.push_back(name + "=" + value);
  if (!settings.empty()) append_list(text, "NCCL", {join(settings, " ")});
  return text;
}

/// +12/s, -3/s, or a dim 0.
Line growth_cell(std::optional<double> per_second) {
  if (!per_second || *per_second == 0) return rate_cell(per_second);
  const bool grows = *per_second > 0;
  return text_cell(fmt::format("{}{}/s", grows ? "+" : "", format_si(*per_second)),
                   grows ? Tone::Warning : Tone::Plain);
}

Line command_cell(const OwnerRow& row, const CellContext& /*context*/) {
  const Owner& owner = row.first();
  const std::string name = owner_name(&owner, owner.kernel_module);
  if (name.empty()) return text_cell(owner.pid() ? "-" : owner.label(), Tone::Dim);
  return text_cell(name, owner.pid() ? Tone::Strong : Tone::Dim);
}

/// `columns` name the owner; those of its resources are added.
Listing list_owners(std::vector<Column<OwnerRow>> columns, const PageInput& input, bool by_job) {
  const auto sum = [](auto field) { return [field](const OwnerRow& row) { return row.sum(field); }; };
  const std::vector<Column<OwnerRow>> resources{
      {{"DEVICES"}, [](const OwnerRow& row, const CellContext&) { return text_cell(device_list(row.devices)); }},
      {{"QPs", Layout::Number, 6},
       [](const OwnerRow& row, const CellContext&) { return estimated_if(!row.exact, count_cell(row.qps)); },
       &OwnerRow::qps},
      {{"DEVX", Layout::Text, 0, 1},
       [](const OwnerRow& row, const CellContext&) {
         return row.devx_qps > 0 ? count_cell(row.devx_qps) : text_cell("");
       },
       &OwnerRow::devx_qps},
      number_column<OwnerRow>({"GROWTH", Layout::Number, 7}, &OwnerRow::growth, growth_cell),
      number_column<OwnerRow>({"PEAK", Layout::Number, 0, 4}, &OwnerRow::peak_qps, count_cell),
      {{"LIMIT", Layout::Number, 0, 1},
       [](const OwnerRow& row, const CellContext& c) { return limit_cell(row.limit, c.input.state.thresholds); },
       [](const OwnerRow& row) { return row.limit != nullptr ? as_number(row.limit->share()) : std::nullopt; }},
      number_column<OwnerRow>({"CQs", Layout::Number, 0, 5}, sum(&Owner::cqs), count_cell),
      number_column<OwnerRow>({"SRQs", Layout::Number, 0, 6}, sum(&Owner::srqs), count_cell),
      number_column<OwnerRow>({"MRs", Layout::Number, 0, 5}, sum(&Owner::mrs), count_cell),
      number_column<OwnerRow>({"MR SIZE", Layout::Number, 0, 3}, sum(&Owner::mr_bytes), bytes_cell),
  };
  columns.insert(columns.end(), resources.begin(), resources.end());
  return {Table<OwnerRow>{std::move(columns), &OwnerRow::subject, owner_details}, owner_rows(input.frame, by_job)};
}

Listing list_processes(const PageInput& input) {
  const auto job = [](const OwnerRow& row, const CellContext&) {
    return text_cell(row.first().process.job ? row.first().process.job->title() : "");
  };
  const auto pid = [](const OwnerRow& row) { return row.subject.pid; };
  return list_owners({number_column<OwnerRow>({"PID", Layout::Number, 5}, pid, id_cell),
                      {{"COMMAND", Layout::Text, 12}, command_cell},
                      {{"JOB", Layout::Text, 0, 2}, job}},
                     input, false);
}

Listing list_jobs(const PageInput& input) {
  const auto name = [](const OwnerRow& row, const CellContext&) {
    return text_cell(row.subject.name, row.first().process.job ? Tone::Strong : Tone::Dim);
  };
  const auto processes = [](const OwnerRow& row) { return row.pids.size(); };
  return list_owners(
      {{{"JOB OR POD"}, name}, number_column<OwnerRow>({"PROCESSES", Layout::Number}, processes, count_cell)}, input,
      true);
}

void draw_owners(Region region, const PageInput& input, const TableView& table) {
  for (const Blindspot& blindspot : input.frame.snapshot().host.blindspots) {
    const bool hides_owners =
        blindspot.kind == BlindspotKind::NoNetlink || blindspot.kind == BlindspotKind::PidNamespace;
    if (hides_owners) region.take_top(1).padded().put(0, 0, {severity_mark(Severity::Info), {" " + blindspot.what}});
  }
  const Line title{{input.state.page == Page::Jobs ? "Jobs and pods" : "Processes", Tone::Strong}};
  draw_table_and_details(region, input, table, title, why_no_owner(input.frame), 7);
}

}  // namespace

const PageSpec kProcessesPage{Page::Processes, "by process", "QPs", list_processes, draw_owners};
const PageSpec kJobsPage{Page::Jobs, "by job", "QPs", list_jobs, draw_owners};

}  // namespace rdmatop::tui
