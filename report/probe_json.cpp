#include "core/result.hpp"
#include "report/causes_json.hpp"
#include "report/json.hpp"
#include "report/probe.hpp"

namespace rdmatop::report {
namespace {

Json errno_json(std::optional<int> value) { return value ? Json(errno_name(*value)) : Json(); }

Json probe_result_json(const ProbeResult& result) {
  Json json{{"transport", name_of(result.transport)},
            {"check", result.check},
            {"status", name_of(result.status)},
            {"cause", or_null(result.cause)},
            {"detail", result.detail},
            {"device", result.device},
            {"port", result.port},
            {"peer_host", or_null(result.peer_host)},
            {"peer_device", result.peer_device},
            {"peer_port", result.peer_port}};
  if (result.status != ProbeStatus::Pass) {
    json["step"] = result.step;
    json["errno"] = errno_json(result.errno_value);
    json["completion_status"] = or_null(result.completion_status);
    json["vendor_err"] = or_null(result.vendor_error);
    json["next"] = result.next;
    json["causes"] = causes_json(result.causes);
  }
  if (const auto& latency = result.latency) {
    json["latency_ns"] = {{"p50", latency->p50.count()}, {"p99", latency->p99.count()}, {"max", latency->max.count()}};
  }
  for (const ProbeFigure& figure : result.figures) json[figure.name] = figure.value;
  return json;
}

Json probe_port_json(const ProbePort& port) {
  Json json{{"host", or_null(port.host)},
            {"device", port.device},
            {"port", port.port},
            {"link_layer", port.link_layer == LinkLayer::Unknown ? Json() : Json(name_of(port.link_layer))},
            {"mtu", port.mtu > 0 ? Json(port.mtu) : Json()},
            {"lid", port.lid > 0 ? Json(port.lid) : Json()},
            {"why", or_null(port.why)}};
  if (port.gid) {
    json["gid_index"] = port.gid->index;
    json["gid"] = port.gid->gid.text();
    json["gid_type"] = port.gid->type == GidType::Unknown ? Json() : Json(name_of(port.gid->type));
    json["netdev"] = or_null(port.gid->netdev);
  }
  return json;
}

Json probed_path_json(const ProbedPath& path) {
  const ProbeResult* failure = path.first_with(ProbeStatus::Fail);
  const auto change_json = [](const CounterChange& change) {
    return Json{{"port", change.port}, {"name", change.name}, {"increase", change.increase}};
  };
  return {{"from", probe_port_json(path.from)},
          {"to", probe_port_json(path.to)},
          {"status", name_of(path.status())},
          {"cause", failure != nullptr ? Json(failure->cause) : Json()},
          {"mtu", path.mtu > 0 ? Json(path.mtu) : Json()},
          {"flows", path.flows},
          {"same_rail", path.same_rail},
          {"counter_changes", json_array(path.counter_changes, change_json)}};
}

}  // namespace

std::string probe_json(const ProbeReport& report) {
  Json json = json_document();
  json["results"] = Json::array();
  for (const ProbedPath& path : report.paths) {
    for (const ProbeResult& result : path.results) json["results"].push_back(probe_result_json(result));
  }
  json["paths"] = json_array(report.paths, probed_path_json);
  json["conclusions"] = report.conclusions;
  json["skipped"] = report.skipped;
  json["settings"] = json_array(report.settings, [](const NcclSetting& setting) {
    return Json{{"name", setting.name}, {"value", setting.value}, {"source", setting.source}};
  });
  json["gpu_memory_tested"] = false;
  json["seconds"] = to_seconds(report.took);
  return json_line(json);
}

std::string capacity_json(const CapacityReport& report) {
  Json json = json_document();
  json["device"] = report.device;
  json["transport"] = name_of(report.transport);
  json["created"] = report.created;
  json["stopped_by"] = name_of(report.stopped_by);
  json["detail"] = report.detail;
  json["errno"] = errno_json(report.errno_value);
  json["max_qp"] = report.max_qp > 0 ? Json(report.max_qp) : Json();
  json["in_use_before"] = or_null(report.in_use_before);
  json["qps_per_second"] = or_null(report.qps_per_second());
  json["memory_bytes_per_qp"] = or_null(report.memory_bytes_per_qp);
  json["host_memory_bytes_per_qp"] = or_null(report.host_memory_bytes_per_qp);
  json["next"] = report.next;
  return json_line(json);
}

}  // namespace rdmatop::report
