#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/units.hpp"
#include "tui/pages/cells.hpp"
#include "tui/pages/pages.hpp"
#include "tui/pages/ports.hpp"

namespace rdmatop::tui {
namespace {

/// A row of the matrix: one check on one path, with each transport.
struct CheckRow {
  std::string check, peer;
  std::map<Transport, const ProbeResult*> results;
  bool failed = false;
};

const ProbeRun* last_run(const PageInput& input) {
  const Subject& port = input.state.port;
  const auto found = input.frame.probes.find(port_name(port.device, port.port.value_or(1)));
  return found != input.frame.probes.end() ? found->second.get() : nullptr;
}

bool is_in_focus(const ProbeResult& result, const PageInput& input) {
  return result.device == input.state.port.device && result.port == input.state.port.port;
}

/// Empty for a loopback.
std::string peer_of(const ProbeResult& result) {
  const std::string port = result.peer_device.empty() ? "" : port_name(result.peer_device, result.peer_port);
  if (!result.peer_host.empty()) return result.peer_host + " " + port;
  return port == port_name(result.device, result.port) ? "" : port;
}

Span outcome_of(const ProbeResult& result) {
  if (result.status == ProbeStatus::Fail) return {"✗ FAIL", Tone::Critical};
  if (result.status == ProbeStatus::Unsupported) return {"unsupported", Tone::Dim};
  return {result.latency ? "✓ " + format_duration(result.latency->p50) : "✓ pass", Tone::Good};
}

Document check_details(const CheckRow& row, const PageInput& /*input*/) {
  Document text;
  for (const ProbeStatus status : {ProbeStatus::Fail, ProbeStatus::Unsupported, ProbeStatus::Pass}) {
    for (const auto& [transport, result] : row.results) {
      if (result->status != status) continue;
      std::string outcome = fmt::format("{} {}", row.check, name_of(status));
      if (!result->detail.empty()) outcome += ": " + result->detail;
      if (result->latency) {
        outcome += fmt::format(" (median {}, p99 {})", format_duration(result->latency->p50),
                               format_duration(result->latency->p99));
      }
      append_list(text, name_of(transport), {outcome}, status == ProbeStatus::Fail ? Tone::Critical : Tone::Plain);
      append_list(text, "Next", result->next, Tone::Accent);
    }
  }
  return text;
}

Listing list_checks(const PageInput& input) {
  using Row = const CheckRow&;
  using Context = const CellContext&;
  Table<CheckRow> table{{{{"CHECK"}, [](Row r, Context) { return text_cell(r.check); }},
                         {{"PEER", Layout::Text, 0, 1}, [](Row r, Context) { return text_cell(r.peer); }}},
                        [](Row r) { return Subject{.device = r.peer, .name = r.check}; },
                        check_details};
  for (const Transport transport : all_of_enum<Transport>()) {
    table.columns.push_back({{name_of(transport), Layout::Text, 9}, [transport](Row r, Context) {
                               return r.results.contains(transport) ? Line{outcome_of(*r.results.at(transport))}
                                                                    : Line();
                             }});
  }
  std::vector<CheckRow> rows;
  const ProbeRun* run = last_run(input);
  if (run == nullptr) return {table, std::move(rows)};
  for (const ProbeResult& result : run->results) {
    if (!is_in_focus(result, input)) continue;
    const CheckRow fresh{result.check, peer_of(result)};
    auto row = std::find_if(rows.begin(), rows.end(),
                            [&](const CheckRow& r) { return r.check == fresh.check && r.peer == fresh.peer; });
    if (row == rows.end()) row = rows.insert(row, fresh);
    row->results[result.transport] = &result;
    row->failed |= result.status == ProbeStatus::Fail;
  }
  std::stable_partition(rows.begin(), rows.end(), [](Row r) { return r.failed; });
  return {table, std::move(rows)};
}

Line probe_status(const PageInput& input) {
  const Snapshot& snapshot = input.frame.snapshot();
  if (snapshot.probing) return {{"… Probing", Tone::Accent}};
  if (snapshot.probes && !snapshot.probes->error.empty()) {
    return {{"✗ The last probe could not run: " + snapshot.probes->error, Tone::Critical}};
  }
  const ProbeRun* run = last_run(input);
  if (run == nullptr) return {{"Not probed yet", Tone::Dim}};
  Line line;
  const auto add_count = [&](ProbeStatus status, std::string_view mark, std::string_view word, Tone tone) {
    const auto count =
        std::ranges::count_if(run->results, [&](auto& r) { return r.status == status && is_in_focus(r, input); });
    if (count > 0) append_fact(line, {fmt::format("{}{} {}", mark, count, word), tone});
  };
  add_count(ProbeStatus::Fail, "✗ ", "failed", Tone::Critical);
  add_count(ProbeStatus::Pass, "✓ ", "passed", Tone::Good);
  add_count(ProbeStatus::Unsupported, "", "unsupported", Tone::Plain);
  append_fact(line, {"at " + format_clock(run->finished_at), Tone::Dim});
  return line;
}

void draw_checks(Region region, const PageInput& input, const TableView& table) {
  draw_port_heading(region, input);
  region.take_top(1).padded().put(0, 0, probe_status(input));
  const char* none = input.frame.replay
                         ? "The recording has no probe of this port up to this time."
                         : "Press r to probe this port. It creates a few QPs and sends a few small messages from "
                           "the port to itself with each transport. It is safe while a job is running.";
  draw_table_and_details(region, input, table, {{"Transports", Tone::Strong}}, none, 6);
}

}  // namespace

const PageSpec kProbesPage{Page::Probes, "probes", "details", list_checks, draw_checks};

}  // namespace rdmatop::tui
