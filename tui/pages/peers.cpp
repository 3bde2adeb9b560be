#include "core/peers.hpp"

#include <fmt/format.h>

#include "core/address_book.hpp"
#include "core/units.hpp"
#include "tui/pages/cells.hpp"
#include "tui/pages/owners.hpp"
#include "tui/pages/pages.hpp"

namespace rdmatop::tui {
namespace {

struct PeerRow {
  const Device* device;
  const Owner* owner;
  Peer peer;

  const QpPath& path() const { return *peer.path; }
};

Document peer_details(const PeerRow& row, const PageInput& /*input*/) {
  const QpPath& path = row.path();
  Document text{
      {{},
       {fmt::format("{} from {} to {}", count_of(row.peer.qps, "QP"), row.device->name, path.peer()), Tone::Strong}}};
  if (row.owner != nullptr) append_list(text, "Owner", {row.owner->label_with_job()});
  append_list(text, "Path", {path.settings()});
  if (row.peer.devx_qps > 0)
    append_list(text, "DEVX", {format_count(row.peer.devx_qps) + " of them; their state is unknown"});
  return text;
}

Listing list_peers(const PageInput& input) {
  using Row = const PeerRow&;
  using Context = const CellContext&;
  const auto setting = [](Heading heading, std::optional<std::uint8_t> QpPath::* member) {
    return number_column<PeerRow>(heading, [member](Row r) { return r.path().*member; }, id_cell);
  };
  const Table<PeerRow> table{
      {
          number_column<PeerRow>(
              {"PID", Layout::Number, 5}, [](Row r) { return r.peer.pid; }, id_cell),
          {{"OWNER", Layout::Text, 0, 2},
           [](Row r, Context) { return text_cell(owner_name(r.owner, r.peer.kernel_module)); }},
          {{"DEVICE"}, [](Row r, Context) { return text_cell(r.device->name); }},
          {{"PEER"}, [](Row r, Context) { return text_cell(r.path().address(), Tone::Strong); }},
          {{"HOST", Layout::Text, 0, 1},
           [](Row r, Context) { return text_cell(host_and_device(r.path().host, r.path().device)); }},
          number_column<PeerRow>(
              {"QPs", Layout::Number}, [](Row r) { return r.peer.qps; }, count_cell),
          {{"FAILED", Layout::Number},
           [](Row r, Context) {
             return text_cell(r.peer.failed_qps > 0 ? "✗ " + format_count(r.peer.failed_qps) : "", Tone::Critical);
           },
           [](Row r) { return r.peer.failed_qps; }},
          setting({"GID", Layout::Number, 0, 3}, &QpPath::gid_index),
          setting({"TC", Layout::Number, 0, 3}, &QpPath::traffic_class),
          setting({"SL", Layout::Number, 0, 6}, &QpPath::service_level),
          setting({"TIMEOUT", Layout::Number, 0, 4}, &QpPath::timeout),
          setting({"RETRIES", Layout::Number, 0, 5}, &QpPath::retries),
      },
      [](Row r) {
        return Subject{.device = r.device->name, .pid = r.peer.pid, .name = r.path().address() + r.path().settings()};
      },
      peer_details};
  std::vector<PeerRow> rows;
  for (const Device& device : input.frame.snapshot().devices) {
    const OwnerIndex owners(device, std::nullopt);
    for (Peer& peer : peers_of(device))
      rows.push_back({&device, owners.find(peer.pid, peer.kernel_module).owner, std::move(peer)});
  }
  std::ranges::stable_partition(rows, [](Row r) { return r.peer.failed_qps > 0; });
  return {table, std::move(rows)};
}

void draw_peers(Region region, const PageInput& input, const TableView& table) {
  const Snapshot& snapshot = input.frame.snapshot();
  const auto warn = [&](const std::string& text) {
    region.take_top(1).padded().put(0, 0, {severity_mark(Severity::Warning), {" " + text}});
  };
  for (const ReaderStatus& reader : snapshot.readers) {
    if (reader.reader == "trace" && !reader.ok) warn(reader.error);
  }
  if (snapshot.trace && snapshot.trace->lost > 0)
    warn(fmt::format("The trace lost {}; the QPs are listed again after each loss.",
                     count_of(snapshot.trace->lost, "event")));
  draw_table_and_details(region, input, table, {{"Peers of each process and NIC", Tone::Strong}},
                         snapshot.trace       ? "No QP is connected."
                         : input.frame.replay ? "This was recorded without --trace."
                                              : "Peers are known only by tracing: run rdmatop --trace as root.",
                         region.height() >= 20 ? 5 : 0);
}

}  // namespace

const PageSpec kPeersPage{Page::Peers, "peers", "details", list_peers, draw_peers};

}  // namespace rdmatop::tui
