#include <fmt/core.h>

#include <algorithm>

#include "core/units.hpp"
#include "tui/pages/cells.hpp"
#include "tui/pages/pages.hpp"
#include "tui/pages/ports.hpp"

namespace rdmatop::tui {
namespace {

/// A row of the matrix: one check on one path, with each transport.
struct CheckRow {
  std::string check, peer;
  std::array<const ProbeResult*, kEnumNames<Transport>.size()> results{};

  bool failed() const {
    return std::any_of(results.begin(), results.end(), [](const ProbeResult* result) {
      return result != nullptr && result->status == ProbeStatus::Fail;
    });
  }
};

const ProbeRun* last_run(const PageInput& input) {
  const Subject& port = input.state.port;
  const auto found = input.frame.probes.find(port_name(port.device, port.port.value_or(1)));
  return found != input.frame.probes.end() ? found->second.get() : nullptr;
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

template <Transport transport>
Column<CheckRow> transport_column() {
  static constexpr auto kAt = static_cast<std::size_t>(transport);
  return {{name_of(transport), Layout::Text, 9}, [](const CheckRow& row, const CellContext&) {
            return row.results[kAt] != nullptr ? Line{outcome_of(*row.results[kAt])} : Line();
          }};
}

Document check_details(const CheckRow& row, const PageInput& /*input*/) {
  Document text;
  for (const ProbeStatus status : {ProbeStatus::Fail, ProbeStatus::Unsupported, ProbeStatus::Pass}) {
    for (const ProbeResult* result : row.results) {
      if (result == nullptr || result->status != status) continue;
      std::string said = fmt::format("{} {}", row.check, name_of(status));
      if (!result->detail.empty()) said += ": " + result->detail;
      if (result->latency) {
        said += fmt::format(" (median {}, p99 {})", format_duration(result->latency->p50),
                            format_duration(result->latency->p99));
      }
      append_list(text, name_of(result->transport), {said}, status == ProbeStatus::Fail ? Tone::Critical : Tone::Plain);
      append_list(text, "Next", result->next, Tone::Accent);
    }
  }
  return text;
}

ListingPtr list_checks(const PageInput& input) {
  static const Table<CheckRow> table{
      {
          {{"CHECK"}, [](const CheckRow& row, const CellContext&) { return text_cell(row.check); }},
          {{"PEER", Layout::Text, 0, 1}, [](const CheckRow& row, const CellContext&) { return text_cell(row.peer); }},
          transport_column<Transport::Rc>(),
          transport_column<Transport::Uc>(),
          transport_column<Transport::Ud>(),
          transport_column<Transport::Xrc>(),
          transport_column<Transport::Srq>(),
      },
      [](const CheckRow& row) { return Subject{.device = row.peer, .name = row.check}; },
      check_details};
  std::vector<CheckRow> rows;
  const ProbeRun* run = last_run(input);
  if (run == nullptr) return make_listing(table, std::move(rows));
  for (const ProbeResult& result : run->results) {
    if (result.device != input.state.port.device || result.port != input.state.port.port) continue;
    const CheckRow fresh{result.check, peer_of(result)};
    auto row = std::find_if(rows.begin(), rows.end(),
                            [&](const CheckRow& r) { return r.check == fresh.check && r.peer == fresh.peer; });
    if (row == rows.end()) row = rows.insert(row, fresh);
    row->results[static_cast<std::size_t>(result.transport)] = &result;
  }
  std::stable_partition(rows.begin(), rows.end(), [](const CheckRow& row) { return row.failed(); });
  return make_listing(table, std::move(rows));
}

Line probe_status(const PageInput& input) {
  const Snapshot& snapshot = input.frame.snapshot();
  if (snapshot.probing) return {{"… Probing", Tone::Accent}};
  if (snapshot.probes && !snapshot.probes->error.empty()) {
    return {{"✗ The last probe could not run: " + snapshot.probes->error, Tone::Critical}};
  }
  const ProbeRun* run = last_run(input);
  if (run == nullptr) return {{"Not probed yet", Tone::Dim}};
  const auto count = [&](ProbeStatus status) {
    return std::count_if(run->results.begin(), run->results.end(), [&](const ProbeResult& result) {
      return result.status == status && result.device == input.state.port.device &&
             result.port == input.state.port.port;
    });
  };
  Line line;
  if (count(ProbeStatus::Fail) > 0)
    append_fact(line, {fmt::format("✗ {} failed", count(ProbeStatus::Fail)), Tone::Critical});
  if (count(ProbeStatus::Pass) > 0)
    append_fact(line, {fmt::format("✓ {} passed", count(ProbeStatus::Pass)), Tone::Good});
  if (count(ProbeStatus::Unsupported) > 0)
    append_fact(line, {fmt::format("{} unsupported", count(ProbeStatus::Unsupported))});
  append_fact(line, {"at " + format_clock(run->finished_at), Tone::Dim});
  return line;
}

void draw_checks(Region region, const PageInput& input, const TableView& table) {
  draw_port_heading(region, input);
  region.take_top(1).padded().put(0, 0, probe_status(input));
  const char* none = input.frame.replay
                         ? "No probe of this port has been recorded up to here."
                         : "Press r to probe this port. That makes a few QPs on it and sends a few small messages from "
                           "the port to itself with each transport, which is safe beside a running job.";
  draw_table_and_details(region, input, table, {{"Transports", Tone::Strong}}, none, 6);
}

}  // namespace

const PageSpec kProbesPage{list_checks, draw_checks};

}  // namespace rdmatop::tui
