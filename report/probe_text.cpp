#include <fmt/format.h>

#include <algorithm>

#include "catalog/next_steps.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "report/probe.hpp"
#include "report/text_table.hpp"

namespace rdmatop::report {
namespace {

constexpr std::size_t kMaxFailedPathsNamed = 4;

TextTable::Cell probe_status_cell(ProbeStatus status) {
  if (status == ProbeStatus::Fail) return {"FAIL", Tone::Critical};
  return {name_of(status), status == ProbeStatus::Pass ? Tone::Good : Tone::Dim};
}

std::string probed_path_name(const ProbedPath& path) {
  return path.loopback() ? path.from.label() + " loopback" : path.from.label() + " -> " + path.to.label();
}

template <class T>
void append_once(std::vector<T>& list, const T& item) {
  if (std::find(list.begin(), list.end(), item) == list.end()) list.push_back(item);
}

std::string probe_addresses(const ProbeReport& report, const TextStyle& style) {
  TextTable table({{"PORT"}, {"MTU", Align::Right}, {"ADDRESS"}, {"WHY"}});
  std::vector<std::string> listed;
  for (const ProbePort ProbedPath::* end : {&ProbedPath::from, &ProbedPath::to}) {
    for (const ProbedPath& path : report.paths) {
      const ProbePort& port = path.*end;
      if (port.why.empty() || std::find(listed.begin(), listed.end(), port.label()) != listed.end()) continue;
      listed.push_back(port.label());
      std::string address = fmt::format("LID {}", port.lid);
      if (port.link_layer != LinkLayer::InfiniBand && port.gid) {
        address = fmt::format("GID {} {}", port.gid->index, port.gid->gid.address());
        if (port.gid->type != GidType::Unknown) address += fmt::format(" ({})", name_of(port.gid->type));
      }
      table.add({port.label(), std::to_string(port.mtu), address, {port.why, Tone::Dim}});
    }
  }
  std::string text = table.empty() ? "" : table.render(style);
  for (const NcclSetting& setting : report.settings) {
    text += style.wrap("Using ", fmt::format("{}={}, from {}", setting.name, setting.value, setting.source));
  }
  return text.empty() ? "" : text + "\n";
}

/// A failure's detail is long, so it is printed once at the end.
const std::string& probe_remark(const ProbeResult& result) {
  return result.status == ProbeStatus::Fail ? result.cause : result.detail;
}

std::string every_check_table(const ProbedPath& path, const TextStyle& style) {
  TextTable table({{}, {}, {}, {}});
  for (const ProbeResult& result : path.results) {
    table.add({name_of(result.transport), result.check, probe_status_cell(result.status), probe_remark(result)});
  }
  return table.render(style, "  ");
}

std::string transport_table(const ProbedPath& path, const TextStyle& style) {
  TextTable table({{}, {}, {}});
  for (const Transport transport : all_of_enum<Transport>()) {
    ProbedPath part;
    std::copy_if(path.results.begin(), path.results.end(), std::back_inserter(part.results),
                 [&](const ProbeResult& result) { return result.transport == transport; });
    if (part.results.empty()) continue;
    const ProbeResult& shown = *part.first_with(part.status());
    std::string remark = part.status() == ProbeStatus::Fail ? shown.check + ": " + shown.cause : shown.detail;
    if (part.status() == ProbeStatus::Pass) {
      const auto passed = [](const ProbeResult& result) { return result.status == ProbeStatus::Pass; };
      remark = count_of(std::count_if(part.results.begin(), part.results.end(), passed), "check");
      for (const ProbeResult& result : part.results) {
        const bool measures = result.latency || result.check == "bandwidth" || result.check == "qp_count";
        if (!passed(result)) remark += fmt::format("; no {}", result.check);
        if (passed(result) && measures) remark += "; " + result.detail;
      }
    }
    table.add({name_of(transport), probe_status_cell(part.status()), remark});
  }
  return table.render(style, "  ");
}

std::string probe_counter_lines(const ProbedPath& path, const TextStyle& style) {
  std::vector<std::string> ports;
  for (const CounterChange& change : path.counter_changes) append_once(ports, change.port);
  std::string text;
  for (const std::string& port : ports) {
    std::vector<std::string> changes;
    for (const CounterChange& change : path.counter_changes) {
      if (change.port == port) changes.push_back(fmt::format("{} +{}", change.name, format_count(change.increase)));
    }
    text += style.wrap(fmt::format("  Counters on {}: ", port), join(changes, ", "));
  }
  return text;
}

std::string probed_path_section(const ProbedPath& path, bool every_check, const TextStyle& style) {
  std::string text = style.paint(probed_path_name(path), Tone::Strong);
  if (path.mtu > 0) text += fmt::format("  MTU {}", path.mtu);
  if (path.mtu > 0 && path.from.mtu != path.to.mtu) text += style.paint(" (the ports' MTUs differ)", Tone::Warning);
  if (path.flows > 1) text += fmt::format(", {} flows", path.flows);
  return text + "\n" + (every_check ? every_check_table(path, style) : transport_table(path, style)) +
         probe_counter_lines(path, style) + "\n";
}

TextTable::Cell probe_matrix_cell(const ProbedPath& path) {
  if (const ProbeResult* failure = path.first_with(ProbeStatus::Fail))
    return {"FAIL " + failure->cause, Tone::Critical};
  for (const ProbeResult& result : path.results) {
    if (result.latency) return {"ok " + format_duration(result.latency->p50), Tone::Good};
  }
  return probe_status_cell(path.status());
}

std::string probe_matrix(const ProbeReport& report, const TextStyle& style) {
  std::vector<std::string> rows, columns;
  for (const ProbedPath& path : report.paths) {
    append_once(rows, path.from.label());
    append_once(columns, path.to.label());
  }
  const std::string& host = report.paths.front().to.host;
  std::vector<TextTable::Column> titles{{host.empty() ? "FROM \\ TO" : "FROM \\ TO " + host}};
  for (const std::string& column : columns) titles.push_back({column.substr(host.empty() ? 0 : host.size() + 1)});
  TextTable table(std::move(titles));
  for (const std::string& row : rows) {
    std::vector<TextTable::Cell> cells(columns.size() + 1, TextTable::unknown());
    cells[0] = row;
    for (const ProbedPath& path : report.paths) {
      const auto column = std::find(columns.begin(), columns.end(), path.to.label()) - columns.begin();
      if (path.from.label() == row) cells[column + 1] = probe_matrix_cell(path);
    }
    table.add(std::move(cells));
  }
  return table.render(style) + "\n";
}

/// One entry for each cause, with the detail of its first failure.
std::string probe_failures(const ProbeReport& report, const TextStyle& style) {
  struct Group {
    const ProbeResult* first;
    std::vector<std::string> paths, transports;
  };
  std::vector<Group> groups;
  for (const ProbedPath& path : report.paths) {
    for (const ProbeResult& result : path.results) {
      if (result.status != ProbeStatus::Fail) continue;
      auto group = std::find_if(groups.begin(), groups.end(), [&](auto& g) { return g.first->cause == result.cause; });
      if (group == groups.end()) group = groups.insert(group, {&result, {}, {}});
      append_once(group->paths, probed_path_name(path));
      append_once(group->transports, std::string(name_of(result.transport)));
    }
  }
  std::string text;
  for (Group& group : groups) {
    if (group.paths.size() > kMaxFailedPathsNamed) {
      group.paths[kMaxFailedPathsNamed - 1] = fmt::format("{} more", group.paths.size() - kMaxFailedPathsNamed + 1);
      group.paths.resize(kMaxFailedPathsNamed);
    }
    text += fmt::format("{}  {} on {} ({})\n", style.paint("FAIL", Tone::Critical),
                        style.paint(group.first->cause, Tone::Strong), printable(join(group.paths, ", ")),
                        join(group.transports, ", "));
    text += style.wrap(
        "  ", fmt::format("{} {}: {}", name_of(group.first->transport), group.first->check, group.first->detail));
    text += style.labelled("Cause", describe_causes(group.first->causes)) + style.next_steps(group.first->next) + "\n";
  }
  return text;
}

std::string probe_totals(const ProbeReport& report, const TextStyle& style) {
  std::array<std::size_t, kEnumNames<ProbeStatus>.size()> counts{};
  for (const ProbedPath& path : report.paths) {
    for (const ProbeResult& result : path.results) ++counts[static_cast<std::size_t>(result.status)];
  }
  const auto [passed, failed, unsupported] = counts;
  std::string text =
      fmt::format("{} passed, {} failed and {} unsupported, on {} in {}.", count_of(passed, "check"), failed,
                  unsupported, count_of(report.paths.size(), "path"), format_duration(report.took));
  std::string untested = "GPU memory was not tested: the probe uses host memory only.";
  if (std::all_of(report.paths.begin(), report.paths.end(), [](const ProbedPath& path) { return path.loopback(); })) {
    untested += " Cables and switches were not tested: loopback stays inside the NIC. Use --to or --peer to test them.";
  }
  if (failed > 0) untested = "A transport's checks stop at its first failure. " + untested;
  return style.wrap("", text) + style.wrap("", untested);
}

}  // namespace

std::string probe_text(const ProbeReport& report, bool every_check, const TextStyle& style) {
  std::string text = probe_addresses(report, style);
  const bool several = report.paths.size() > 1;
  // Each NIC against each is too many paths to read one by one.
  const auto on_rail = [](const ProbedPath& path) { return path.same_rail; };
  if (every_check || !report.matrix || !several || std::all_of(report.paths.begin(), report.paths.end(), on_rail)) {
    for (const ProbedPath& path : report.paths) text += probed_path_section(path, every_check || !several, style);
  }
  if (report.matrix && several) text += probe_matrix(report, style);
  text += probe_failures(report, style);
  for (const std::string& conclusion : report.conclusions) text += style.wrap("", conclusion) + "\n";
  if (!report.skipped.empty()) text += style.wrap("Not probed: ", join(report.skipped, "; ") + ".");
  return text + probe_totals(report, style);
}

std::string capacity_text(const CapacityReport& report, const TextStyle& style) {
  const std::string qps = count_of(report.created, fmt::format("{} QP", name_of(report.transport)));
  std::string text = style.paint(
      fmt::format("{} created {}; stopped by {}", report.device, qps, name_of(report.stopped_by)), Tone::Strong);
  text += "\n" + style.wrap("  ", report.detail);
  TextTable table({{}, {}});
  const auto add_bytes = [&](const char* what, std::optional<std::uint64_t> bytes) {
    table.add({what, bytes ? TextTable::Cell(format_bytes(*bytes)) : TextTable::unknown()});
  };
  table.add(
      {"Advertised max_qp", report.max_qp > 0 ? TextTable::Cell(format_count(report.max_qp)) : TextTable::unknown()});
  if (report.in_use_before) table.add({"In use before", format_count(*report.in_use_before)});
  if (const auto rate = report.qps_per_second()) table.add({"Creation rate", format_si(*rate) + " QPs/s"});
  add_bytes("Memory per QP, in the process", report.memory_bytes_per_qp);
  if (report.host_memory_bytes_per_qp) add_bytes("Memory per QP, on the host", report.host_memory_bytes_per_qp);
  table.add({"All freed in", format_duration(report.freeing)});
  return text + table.render(style, "  ") + style.next_steps(report.next);
}

}  // namespace rdmatop::report
