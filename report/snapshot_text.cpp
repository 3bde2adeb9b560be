#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "catalog/drivers.hpp"
#include "core/peers.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "report/snapshot_report.hpp"
#include "report/text_table.hpp"

namespace rdmatop::report {
namespace {

using analysis::Assessment;
using analysis::DeviceActivity;
using analysis::PortActivity;
using Cell = TextTable::Cell;

constexpr Align kNumber = Align::Right;

Cell count_cell(std::optional<std::uint64_t> count) {
  return count ? Cell(format_count(*count)) : TextTable::unknown();
}

Cell text_cell(const std::string& text) { return text.empty() ? TextTable::unknown() : Cell(text); }

/// Bytes where the driver counts them, else packets.
Cell traffic_cell(const PortActivity& port, Signal bytes, Signal packets) {
  if (port[bytes].total && !port.bytes_from_netdev)
    return (port[bytes].saturated ? ">" : "") + format_bytes(*port[bytes].total);
  return port[packets].total ? Cell(format_si(static_cast<double>(*port[packets].total)) + " pkt")
                             : TextTable::unknown();
}

/// The address that peers know the port by.
std::string port_address(const Port& port) {
  if (port.link_layer == LinkLayer::InfiniBand)
    return port.lid.value_or(0) != 0 ? fmt::format("lid {}", *port.lid) : "";
  std::string address;
  for (const GidEntry& entry : port.gids.value_or(std::vector<GidEntry>())) {
    if (entry.gid.is_ipv4()) return entry.gid.address();
    if (address.empty() || !entry.gid.is_link_local()) address = entry.gid.address();
  }
  return address;
}

TextTable port_table(const Assessment& assessment) {
  TextTable table({{"PORT"},
                   {"DRIVER"},
                   {"STATE"},
                   {"LINK"},
                   {"RATE", kNumber},
                   {"MTU", kNumber},
                   {"NETDEV"},
                   {"ADDRESS"},
                   {"SENT", kNumber},
                   {"RECEIVED", kNumber}});
  for (const DeviceActivity& activity : assessment.devices) {
    const Device& device = *activity.device;
    if (activity.ports.empty())
      table.add({device.name, text_cell(device.driver), {device.stale ? "stale" : "no port", Tone::Warning}});
    for (const PortActivity& ports : activity.ports) {
      const Port& port = *ports.port;
      if (port.role == PortRole::Representor) continue;
      const auto rate = port.capacity_bits_per_second();
      const bool data = port.role == PortRole::Data;
      const Tone tone = device.stale ? Tone::Warning : !data ? Tone::Dim : port.active() ? Tone::Good : Tone::Critical;
      const std::string_view remark = device.stale ? "stale" : data ? "" : name_of(port.role);
      table.add({port_name(device.name, port.number),
                 text_cell(device.driver),
                 {std::string(name_of(port.state)) + (remark.empty() ? "" : fmt::format(" ({})", remark)), tone},
                 name_of(port.link_layer),
                 rate ? Cell(format_bit_rate(static_cast<double>(*rate))) : TextTable::unknown(),
                 port.active_mtu ? Cell(std::to_string(*port.active_mtu)) : TextTable::unknown(),
                 text_cell(port.netdev ? port.netdev->name : ""),
                 text_cell(port_address(port)),
                 traffic_cell(ports, Signal::TxBytes, Signal::TxPackets),
                 traffic_cell(ports, Signal::RxBytes, Signal::RxPackets)});
    }
  }
  return table;
}

std::string limit_text(const analysis::Limit& limit) {
  using analysis::LimitKind;
  std::string share = format_percent(limit.share());
  switch (limit.kind) {
    case LimitKind::Device: return share + " of " + count_of(limit.max, "QP");
    case LimitKind::CgroupObjects:
      return fmt::format("{} of hca_object={} in cgroup {}", share, limit.max, limit.cgroup);
    case LimitKind::CgroupHandles:
      return fmt::format("{} of hca_handle={} in cgroup {}", share, limit.max, limit.cgroup);
    case LimitKind::Memlock:
      return fmt::format("{} of memlock {} in pid {}", share, format_bytes(limit.max), limit.pid.value_or(0));
    case LimitKind::MapCount: return fmt::format("{} of vm.max_map_count in pid {}", share, limit.pid.value_or(0));
  }
  return share;
}

TextTable resource_table(const Assessment& assessment) {
  TextTable table({{"DEVICE"},
                   {"QPS", kNumber},
                   {"MAX QP", kNumber},
                   {"CQS", kNumber},
                   {"MRS", kNumber},
                   {"PDS", kNumber},
                   {"SRQS", kNumber},
                   {"CONTEXTS", kNumber},
                   {"CM IDS", kNumber},
                   {"NEAREST LIMIT"}});
  for (const DeviceActivity& activity : assessment.devices) {
    const Resources& resources = activity.device->resources;
    if (!resources[ResourceKind::Qp].used) continue;
    std::vector<Cell> row{activity.device->name};
    for (const ResourceKind kind : all_of_enum<ResourceKind>()) {
      row.push_back(count_cell(resources[kind].used));
      if (kind == ResourceKind::Qp) row.push_back(count_cell(resources[kind].limit));
    }
    row.push_back(activity.limits.empty() ? TextTable::unknown() : Cell(limit_text(activity.limits.front())));
    table.add(std::move(row));
  }
  return table;
}

Cell qp_share_cell(const Owner& owner) {
  return (owner.exact ? "" : "~") + format_count(owner.qps) +
         (owner.devx_qps > 0 ? " + " + format_count(owner.devx_qps) + " DEVX" : "");
}

TextTable owner_table(const Snapshot& snapshot) {
  TextTable table({{"DEVICE"},
                   {"OWNER"},
                   {"USER"},
                   {"JOB"},
                   {"QPS", kNumber},
                   {"CQS", kNumber},
                   {"MRS", kNumber},
                   {"REGISTERED", kNumber},
                   {"PDS", kNumber},
                   {"SRQS", kNumber}});
  for (const Device& device : snapshot.devices) {
    for (const Owner& owner : device.owners) {
      table.add({device.name,
                 {owner.label(), owner.kind == OwnerKind::Kernel ? Tone::Dim : Tone::Plain},
                 text_cell(owner.process.user),
                 text_cell(owner.process.job ? owner.process.job->title() : ""),
                 qp_share_cell(owner),
                 count_cell(owner.cqs),
                 count_cell(owner.mrs),
                 owner.mr_bytes ? Cell(format_bytes(*owner.mr_bytes)) : TextTable::unknown(),
                 count_cell(owner.pds),
                 count_cell(owner.srqs)});
    }
  }
  return table;
}

TextTable peer_table(const Snapshot& snapshot) {
  TextTable table({{"DEVICE"}, {"OWNER"}, {"PEER"}, {"QPS", kNumber}, {"FAILED", kNumber}, {"SETTINGS"}});
  for (const Device& device : snapshot.devices) {
    for (const Peer& peer : peers_of(device)) {
      const auto owner = std::ranges::find_if(
          device.owners, [&](const Owner& o) { return o.pid() == peer.pid && o.kernel_module == peer.kernel_module; });
      table.add({device.name, owner != device.owners.end() ? Cell(owner->label()) : TextTable::unknown(),
                 peer.path->peer(), format_count(peer.qps),
                 device.qp_table
                     ? Cell(format_count(peer.failed_qps), peer.failed_qps > 0 ? Tone::Critical : Tone::Plain)
                     : TextTable::unknown(),
                 peer.path->settings()});
    }
  }
  return table;
}

/// One line for each port with an error or congestion counter that is not zero.
std::string trouble_counters(const Assessment& assessment, const TextStyle& style) {
  std::string text;
  for (const DeviceActivity& device : assessment.devices) {
    for (const PortActivity& port : device.ports) {
      std::vector<std::string> moved;
      for (const analysis::CounterTrend& counter : port.counters) {
        const CounterSpec* spec = counter.match.spec;
        if (spec == nullptr || !spec->signal || info_of(*spec->signal).kind == SignalKind::Traffic ||
            counter.counter->value.value_or(0) == 0)
          continue;
        moved.push_back(fmt::format("{}={}{}", counter.counter->name, format_count(*counter.counter->value),
                                    counter.trend.saturated ? "(saturated)" : ""));
      }
      if (!moved.empty())
        text += style.wrap("  " + port_name(device.device->name, port.port->number) + "  ", join(moved, " "));
    }
  }
  if (text.empty()) return text;
  return '\n' + style.paint("Error and congestion counts since the driver loaded", Tone::Strong) +
         " ('rdmatop doctor' shows which are rising now)\n" + text;
}

std::string notes(const Snapshot& snapshot, const TextStyle& style) {
  std::string text;
  bool estimates = false;
  std::uint64_t representors = 0;
  for (const Device& device : snapshot.devices) {
    for (const Owner& owner : device.owners) estimates = estimates || !owner.exact;
    if (device.management_only)
      text += style.wrap("Note: ", device.name + " manages NVSwitches; its counters are not read.");
    representors += std::ranges::count(device.ports, PortRole::Representor, &Port::role);
    if (!device.planes.empty()) {
      text +=
          style.wrap("Note: ", fmt::format("{} has {} planes, {} of them active.", device.name, device.planes.size(),
                                           std::ranges::count_if(device.planes, &Port::active)));
    }
    if (device.firmware.devx_qps > 0U) {
      text += style.wrap("Note: ", fmt::format("{} also has about {}, which the kernel does not list.", device.name,
                                               count_of(*device.firmware.devx_qps, "DEVX QP")));
    }
  }
  if (representors > 0)
    text += style.wrap("Note: ", count_of(representors, "switchdev representor is", "switchdev representors are") +
                                     " not shown; --json lists every port.");
  if (estimates)
    text += style.wrap("Note: ", "~ is an estimate from the PDs; 'rdmatop snapshot --qps' counts exactly.");
  if (snapshot.trace && snapshot.trace->lost > 0)
    text += style.wrap("Note: ", fmt::format("the trace lost {}.", count_of(snapshot.trace->lost, "event")));
  std::vector<std::string> disabled;
  for (const Reader reader : snapshot.host.disabled_readers) disabled.emplace_back(name_of(reader));
  if (!disabled.empty()) text += style.wrap("Disabled readers: ", join(disabled, ", "));
  text += unread_text(snapshot, style);
  return text.empty() ? text : '\n' + text;
}

std::string qp_heading(const Device& device, const QpTable* table, const TextStyle& style) {
  const std::string title = '\n' + style.paint("QPs of " + device.name, Tone::Strong);
  if (table == nullptr) return title + ": not known\n";
  std::vector<std::string> counts;
  counts.reserve(table->counts.size());
  for (const QpCount& count : table->counts) {
    counts.push_back(fmt::format("{} {} in {}", format_count(count.count), name_of(count.type),
                                 count.state == QpState::Unknown ? "an unknown state" : name_of(count.state)));
  }
  const std::string part = table->complete ? "" : fmt::format(" ({} of them)", format_percent(table->coverage));
  return fmt::format("{}{}: {}\n", title, part, counts.empty() ? "none" : join(counts, ", "));
}

/// In columns of fixed width, so that it can be written as it is made.
Status write_qps(const Device& device, const TextStyle& style, const ReportSink& sink) {
  static constexpr std::string_view kRow = "{:>8}  {:>4}  {:<10}  {:<5}  {:>10}  {:>8}  {:>8}  {}";
  const std::shared_ptr<const QpTable> table = qps_with_paths(device);
  std::string text = qp_heading(device, table.get(), style);
  if (!table || table->qps.empty()) return sink(text);
  std::map<int, std::string> labels;
  for (const Owner& owner : device.owners) labels.emplace(owner.process.pid, owner.label());
  const auto number = [](const auto& value) { return value ? std::to_string(*value) : "-"; };
  const auto owner = [&](std::optional<int> pid, const std::string& module) {
    if (!pid) return module.empty() ? "unknown owner" : fmt::format("kernel ({})", printable(module));
    return labels.try_emplace(*pid, fmt::format("pid {}", *pid)).first->second;
  };
  text += style.paint(fmt::format(kRow, "QPN", "PORT", "TYPE", "STATE", "REMOTE QPN", "SEND PSN", "RECV PSN", "OWNER"),
                      Tone::Strong) +
          '\n';
  for (const Qp& qp : table->qps) {
    const std::string row = fmt::format(
        kRow, qp.qpn, number(qp.port), qp.subtype.empty() ? name_of(qp.type) : qp.subtype,
        qp.state == QpState::Unknown ? "-" : name_of(qp.state), number(qp.remote_qpn), number(qp.send_psn),
        number(qp.receive_psn), owner(qp.pid, qp.kernel_module) + (qp.path ? " to " + qp.path->peer() : ""));
    text += style.paint(row, qp.failed() ? Tone::Critical : Tone::Plain) + '\n';
    if (text.size() < kReportPieceBytes) continue;
    TRY(sink(text));
    text.clear();
  }
  TextTable srqs({{"SRQ", kNumber}, {"TYPE"}, {"QPS", kNumber}, {"OWNER"}});
  for (const Srq& srq : device.srqs)
    srqs.add({std::to_string(srq.id), srq.type, format_count(srq.attached_qps), owner(srq.pid, srq.kernel_module)});
  if (!srqs.empty()) text += '\n' + srqs.render(style, "     ");
  if (traits_of(device.driver).connectx) {
    text += style.wrap(
        "Note: ",
        fmt::format("the kernel does not list DEVX QPs (of UCX, NVSHMEM and NCCL's GIN), DC targets or XRC domains.{}",
                    device.traced_qps ? " The DEVX QPs created while tracing are shown." : ""));
  }
  return sink(text);
}

}  // namespace

std::string unread_text(const Snapshot& snapshot, const TextStyle& style) {
  std::string text;
  for (const ReaderStatus& reader : snapshot.readers) {
    if (!reader.ok)
      text += style.wrap("Not read: ", fmt::format("{}{}{}: {}.", reader.device, reader.device.empty() ? "" : " ",
                                                   reader.reader, reader.error));
  }
  for (const Blindspot& spot : snapshot.host.blindspots)
    text += style.wrap("Not seen: ", fmt::format("{}; {}.", spot.what, spot.hint));
  return text;
}

Status write_snapshot_text(const SnapshotReport& report, const TextStyle& style, const ReportSink& sink) {
  const Snapshot& snapshot = *report.assessment.snapshot;
  std::string text = report.replayed ? style.paint("REPLAY", Tone::Warning) + " of " : "";
  text += fmt::format("{}  {}  Linux {}\n", style.paint(snapshot.host.name, Tone::Strong),
                      format_date_time(snapshot.wall_time), printable(snapshot.host.kernel_release));
  for (const TextTable& table : {port_table(report.assessment), resource_table(report.assessment),
                                 owner_table(snapshot), peer_table(snapshot)}) {
    if (!table.empty()) text += '\n' + table.render(style);
  }
  TRY(sink(text + trouble_counters(report.assessment, style) + notes(snapshot, style)));
  if (!report.list_qps) return {};
  for (const Device& device : snapshot.devices) TRY(write_qps(device, style, sink));
  return {};
}

}  // namespace rdmatop::report
