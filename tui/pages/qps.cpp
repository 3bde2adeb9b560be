#include <fmt/format.h>

#include <algorithm>

#include "core/peers.hpp"
#include "core/units.hpp"
#include "tui/pages/cells.hpp"
#include "tui/pages/owners.hpp"
#include "tui/pages/pages.hpp"

namespace rdmatop::tui {
namespace {

constexpr std::uint32_t kPsnMask = 0xffffff;

/// Kept small and made without formatting: there can be hundreds of thousands.
struct QpRow {
  const Device* device;
  const Qp* qp;
  const Owner* owner;
  const Qp* earlier;     ///< The previous reading, if any.
  double seconds_apart;  ///< 0 where that is not known.
  bool fresh;            ///< Read for this sample.

  bool failed() const { return qp->failed(); }
  std::shared_ptr<const QpPath> path() const { return path_of(*device, *qp); }
  std::optional<int> pid() const { return qp->pid; }
  /// The kernel reports 0 for a QP that is not connected.
  std::optional<std::uint32_t> remote_qpn() const { return qp->remote_qpn == 0U ? std::nullopt : qp->remote_qpn; }
  Tone tone() const { return failed() ? Tone::Critical : Tone::Plain; }
};

using PsnField = std::optional<std::uint32_t> Qp::*;

/// Packets a second since the previous reading. A PSN that went back, as on a retransmission, counts as 0.
std::optional<double> psn_advance(const QpRow& row, PsnField psn) {
  if (row.earlier == nullptr || !(row.qp->*psn) || !(row.earlier->*psn)) return std::nullopt;
  constexpr std::uint32_t kMaxRewind = 1 << 16;
  const std::uint32_t advance = (*(row.qp->*psn) - *(row.earlier->*psn)) & kPsnMask;
  if (advance == 0 && row.seconds_apart == 0) return std::nullopt;
  return advance > kPsnMask - kMaxRewind ? 0 : advance / (row.seconds_apart > 0 ? row.seconds_apart : 1);
}

void add_psn_columns(std::vector<Column<QpRow>>& columns, std::string_view group, PsnField psn) {
  columns.push_back({{"PSN", Layout::Number, 8, 2, group},
                     [psn](const QpRow& row, const CellContext&) {
                       Line cell = id_cell(row.qp->*psn);
                       if (!row.fresh) cell.front().tone = Tone::Dim;
                       return cell;
                     },
                     [psn](const QpRow& row) { return row.qp->*psn; }});
  columns.push_back({{"pkt/s", Layout::Number, 8, 0, group},
                     [psn](const QpRow& row, const CellContext&) {
                       const std::optional<double> advance = psn_advance(row, psn);
                       const bool moved = advance.value_or(0) > 0;
                       if (moved && row.seconds_apart == 0) return text_cell("moved", Tone::Good);
                       return estimated_if(moved && !row.fresh, rate_cell(advance, Tone::Good));
                     },
                     [psn](const QpRow& row) { return psn_advance(row, psn); }});
}

std::string_view type_name(const Qp& qp) { return qp.subtype.empty() ? name_of(qp.type) : qp.subtype; }

void append_qp_search_text(const QpRow& row, std::string& text) {
  text.append(row.device->name).append(" ").append(type_name(*row.qp)).append(" ").append(name_of(row.qp->state));
  text.append(" ").append(row.qp->kernel_module);
  if (row.owner != nullptr) text.append(row.owner->process.command);
  text.append(" ").append(std::to_string(row.qp->qpn));
  if (row.remote_qpn()) text.append(" ").append(std::to_string(*row.remote_qpn()));
  if (const auto path = row.path()) text.append(" ").append(path->peer());
  if (row.pid()) text.append(" ").append(std::to_string(*row.pid()));
}

std::string_view meaning_of(QpState state) {
  switch (state) {
    case QpState::Unknown: break;
    case QpState::Reset: return "created, not set up yet";
    case QpState::Init: return "set up, not connected";
    case QpState::Rtr: return "ready to receive; cannot send";
    case QpState::Rts: return "ready to send and receive";
    case QpState::Sqd: return "the send queue is draining";
    case QpState::Sqe: return "a send failed; can still receive";
    case QpState::Error:
      return "failed or shut down; all work is flushed. The owner's first error completion has the cause";
  }
  return "the state could not be read";
}

Document qp_details(const QpRow& row, const PageInput& /*input*/) {
  const Qp& qp = *row.qp;
  Document text{
      {{}, {fmt::format("{} QP {} ({:#x}) on {}", type_name(qp), qp.qpn, qp.qpn, row.device->name), Tone::Strong}}};
  append_list(text, "State", {fmt::format("{}: {}", name_of(qp.state), meaning_of(qp.state))}, row.tone());
  if (row.owner != nullptr) append_list(text, "Owner", {row.owner->label()});
  const auto path = row.path();
  if (row.remote_qpn())
    append_list(text, "Peer", {fmt::format("QP {0} ({0:#x}){1}", *qp.remote_qpn, path ? " at " + path->peer() : "")});
  if (path) append_list(text, "Path", {path->settings()});
  if (qp.type == QpType::XrcIni) append_list(text, "XRC", {"The sending end. The kernel does not report its peer."});
  if (qp.type == QpType::XrcTgt) {
    append_list(text, "XRC", {"The receiving end. It belongs to an XRC domain, so the kernel reports no process."});
  }
  return text;
}

Table<QpRow> qp_columns() {
  using Row = const QpRow&;
  using Context = const CellContext&;
  std::vector<Column<QpRow>> columns{
      {{"DEVICE"}, [](Row r, Context) { return text_cell(r.device->name, r.tone()); }},
      {{"QPN", Layout::Number, 6},
       [](Row r, Context) { return text_cell(std::to_string(r.qp->qpn), r.failed() ? Tone::Critical : Tone::Strong); },
       [](Row r) { return r.qp->qpn; }},
      {{"TYPE"}, [](Row r, Context) { return text_cell(type_name(*r.qp), r.tone()); }},
      {{"STATE"},
       [](Row r, Context) {
         if (r.failed()) return text_cell(fmt::format("✗ {}", name_of(r.qp->state)), Tone::Critical);
         return text_cell(name_of(r.qp->state), r.qp->state == QpState::Rts ? Tone::Good : Tone::Plain);
       }},
      number_column<QpRow>({"REMOTE", Layout::Number}, &QpRow::remote_qpn, id_cell),
      {{"PEER", Layout::Text, 0, 1}, [](Row r, Context) { return text_cell(r.path() ? r.path()->address() : ""); }},
      number_column<QpRow>({"PID", Layout::Number, 5}, &QpRow::pid, id_cell),
      {{"OWNER", Layout::Text, 10, 1},
       [](Row r, Context) {
         return text_cell(owner_name(r.owner, r.qp->kernel_module), r.pid() ? Tone::Plain : Tone::Dim);
       }},
  };
  add_psn_columns(columns, "Send", &Qp::send_psn);
  add_psn_columns(columns, "Receive", &Qp::receive_psn);
  return {std::move(columns),
          [](Row r) { return Subject{.device = r.device->name, .port = r.qp->port, .number = r.qp->qpn}; }, qp_details,
          append_qp_search_text};
}

/// Finds QPs in a list, for callers that ask in the order of QPNs.
class QpWalk {
 public:
  explicit QpWalk(const std::vector<Qp>& qps) {
    for (const Qp& qp : qps) qps_.push_back(&qp);
    const auto lower = [](const Qp* a, const Qp* b) { return a->qpn < b->qpn; };
    if (!std::is_sorted(qps_.begin(), qps_.end(), lower)) std::sort(qps_.begin(), qps_.end(), lower);
  }

  const Qp* find(const Qp& wanted) {
    while (next_ < qps_.size() && qps_[next_]->qpn < wanted.qpn) ++next_;
    // Each port has a QP 0 and a QP 1 of its own.
    for (std::size_t i = next_; i < qps_.size() && qps_[i]->qpn == wanted.qpn; ++i) {
      if (wanted.qpn > 1 || qps_[i]->port == wanted.port) return qps_[i];
    }
    return nullptr;
  }

 private:
  std::vector<const Qp*> qps_;
  std::size_t next_ = 0;
};

void add_qp_rows(std::vector<QpRow>& rows, const Device& device, const PageInput& input) {
  static const EarlierQps kNoneEarlier;
  static const QpTable kNoTable;
  const auto found = input.frame.earlier_qps.find(device.name);
  const EarlierQps& earlier = found != input.frame.earlier_qps.end() ? found->second : kNoneEarlier;
  const QpTable& table = *device.qp_table;
  const QpTable& earlier_table = earlier.table ? *earlier.table : kNoTable;
  // A sweep does not say when it read each QP, so a rate needs a table in which every QP was read again.
  const bool fully_reread = table.oldest_read_at > earlier_table.newest_read_at;
  const double tables_apart = fully_reread ? to_seconds(table.newest_read_at - earlier_table.newest_read_at) : 0;
  QpWalk watched(device.watched_qps);
  QpWalk watched_before(earlier.watched);
  QpWalk listed_before(earlier_table.qps);
  const OwnerIndex owners(device, input.state.owner);
  rows.reserve(rows.size() + table.qps.size());
  for (const Qp& listed : table.qps) {
    const OwnerIndex::Entry owner = owners.find(listed.pid, listed.kernel_module);
    if (!owner.in_scope) continue;
    const Qp* fresh = watched.find(listed);
    if (fresh != nullptr) {
      const Qp* before = earlier.watched_ago > 0s ? watched_before.find(listed) : nullptr;
      rows.push_back({&device, fresh, owner.owner, before, to_seconds(earlier.watched_ago), true});
    } else {
      rows.push_back({&device, &listed, owner.owner, listed_before.find(listed), tables_apart, false});
    }
  }
}

Listing list_qps(const PageInput& input) {
  std::vector<QpRow> rows;
  for (const Device& device : input.frame.snapshot().devices) {
    if (device.qp_table) add_qp_rows(rows, device, input);
  }
  std::stable_partition(rows.begin(), rows.end(), [](const QpRow& row) { return row.failed(); });
  return {qp_columns(), std::move(rows)};
}

/// How much of the host is listed, and of what types and states.
Line qp_summary(const Snapshot& snapshot) {
  std::uint64_t listed = 0, in_use = 0, failed = 0;
  bool complete = true;
  std::array<std::uint64_t, kEnumNames<QpType>.size()> by_type{};
  for (const Device& device : snapshot.devices) {
    const std::uint64_t used = device.resources[ResourceKind::Qp].used.value_or(0);
    in_use += used;
    complete = complete && (device.qp_table ? device.qp_table->complete : used == 0);
    if (!device.qp_table) continue;
    for (const QpCount& count : device.qp_table->counts) {
      listed += count.count;
      by_type[static_cast<std::size_t>(count.type)] += count.count;
      if (is_failed(count.state)) failed += count.count;
    }
  }
  Line line;
  if (failed > 0) append_fact(line, {fmt::format("✗ {} in error", format_count(failed)), Tone::Critical});
  if (listed < in_use) {
    append_fact(line, {fmt::format("{} of this host's {} listed so far", format_count(listed), count_of(in_use, "QP")),
                       complete ? Tone::Plain : Tone::Warning});
  } else if (listed > 0) {
    append_fact(line, {count_of(listed, "QP") + " on this host"});
  }
  for (const QpType type : all_of_enum<QpType>()) {
    const std::uint64_t count = by_type[static_cast<std::size_t>(type)];
    if (count > 0) append_fact(line, {fmt::format("{} {}", format_count(count), name_of(type)), Tone::Dim});
  }
  return line;
}

void draw_qps(Region region, const PageInput& input, const TableView& table) {
  draw_scope(region, input.state);
  region.take_top(1).padded().put(0, 0, qp_summary(input.frame.snapshot()));
  draw_table_and_details(region, input, table, {{"QPs", Tone::Strong}}, why_none_listed(input, "QPs"),
                         region.height() >= 30 ? 6 : 0);
}

}  // namespace

const PageSpec kQpsPage{Page::Qps, "QPs", "details", list_qps, draw_qps};

}  // namespace rdmatop::tui
