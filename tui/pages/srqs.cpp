#include "tui/pages/cells.hpp"
#include "tui/pages/owners.hpp"
#include "tui/pages/pages.hpp"

namespace rdmatop::tui {
namespace {

struct SrqRow {
  const Device* device;
  const Srq* srq;
  const Owner* owner;
};

Listing list_srqs(const PageInput& input) {
  using Row = const SrqRow&;
  using Context = const CellContext&;
  // The kernel does not report which QPs use an XRC SRQ.
  const auto attached_qps = [](Row r) {
    return r.srq->type == "XRC" ? std::nullopt : std::optional(r.srq->attached_qps);
  };
  const Table<SrqRow> table{
      {
          {{"DEVICE"}, [](Row r, Context) { return text_cell(r.device->name); }},
          number_column<SrqRow>(
              {"ID", Layout::Number, 6}, [](Row r) { return r.srq->id; }, id_cell),
          {{"TYPE"}, [](Row r, Context) { return text_cell(r.srq->type); }},
          number_column<SrqRow>({"ATTACHED QPs", Layout::Number}, attached_qps, count_cell),
          number_column<SrqRow>(
              {"PID", Layout::Number, 5}, [](Row r) { return r.srq->pid; }, id_cell),
          {{"OWNER"}, [](Row r, Context) { return text_cell(owner_name(r.owner, r.srq->kernel_module)); }},
      },
      [](Row r) { return Subject{.device = r.device->name, .number = r.srq->id}; }};
  std::vector<SrqRow> rows;
  for (const Device& device : input.frame.snapshot().devices) {
    const OwnerIndex owners(device, input.state.owner);
    for (const Srq& srq : device.srqs) {
      const OwnerIndex::Entry owner = owners.find(srq.pid, srq.kernel_module);
      if (owner.in_scope) rows.push_back({&device, &srq, owner.owner});
    }
  }
  return {table, std::move(rows)};
}

void draw_srqs(Region region, const PageInput& input, const TableView& table) {
  draw_scope(region, input.state);
  draw_table(region, input, table, {{"Shared receive queues", Tone::Strong}}, why_none_listed(input, "SRQs"));
}

}  // namespace

const PageSpec kSrqsPage{Page::Srqs, "SRQs", "", list_srqs, draw_srqs};

}  // namespace rdmatop::tui
