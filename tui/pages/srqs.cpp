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

ListingPtr list_srqs(const PageInput& input) {
  using Row = const SrqRow&;
  using Context = const CellContext&;
  static const Table<SrqRow> table{
      {
          {{"DEVICE"}, [](Row r, Context) { return text_cell(r.device->name); }},
          {{"ID", Layout::Number, 6},
           [](Row r, Context) { return id_cell(r.srq->id); },
           [](Row r) { return as_number(r.srq->id); }},
          {{"TYPE"}, [](Row r, Context) { return text_cell(r.srq->type); }},
          // The kernel does not tell which QPs feed an XRC SRQ.
          {{"ATTACHED QPs", Layout::Number},
           [](Row r, Context) { return r.srq->type == "XRC" ? unknown_cell() : count_cell(r.srq->attached_qps); },
           [](Row r) { return as_number(r.srq->attached_qps); }},
          {{"PID", Layout::Number, 5},
           [](Row r, Context) { return id_cell(r.srq->pid); },
           [](Row r) { return as_number(r.srq->pid); }},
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
  return make_listing(table, std::move(rows));
}

void draw_srqs(Region region, const PageInput& input, const TableView& table) {
  draw_scope(region, input.state);
  draw_table(region, input, table, {{"Shared receive queues", Tone::Strong}}, why_none_listed(input, "SRQs"));
}

}  // namespace

const PageSpec kSrqsPage{list_srqs, draw_srqs};

}  // namespace rdmatop::tui
