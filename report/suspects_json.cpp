// `fleet` and `probe mesh`, which both print a list of suspects.
#include "core/units.hpp"
#include "report/causes_json.hpp"
#include "report/fleet.hpp"
#include "report/mesh.hpp"

namespace rdmatop::report {
namespace {

Json ranked_suspect_json(const diagnosis::RankedSuspect& suspect) {
  return {{"host", or_null(suspect.host)},
          {"device", or_null(suspect.device)},
          {"switch", or_null(suspect.switch_name)},
          {"why", suspect.headline() + ": " + suspect.why},
          {"grounds", name_of(suspect.reason)},
          {"severity", name_of(suspect.severity)},
          {"confidence", name_of(suspect.confidence)},
          {"far_end", or_null(suspect.far_end)},
          {"hosts", suspect.on_switch},
          {"causes", json_array(suspect.likely, [](const LikelyCause& cause) { return Json(cause.id); })},
          {"next", suspect.next}};
}

template <class Verdict>
Json suspects_document(const Verdict& verdict) {
  Json document = json_document();
  document["summary"] = verdict.summary();
  document["suspects"] = json_array(verdict.suspects, ranked_suspect_json);
  document["causes"] = causes_json(diagnosis::causes_of_all(verdict.suspects));
  document["notes"] = verdict.notes;
  return document;
}

Json path_test_json(const diagnosis::MeshVerdict& verdict, const PathTest& test) {
  const auto end_json = [&](MeshEnd end) -> Json {
    const MeshHost& host = verdict.hosts[end.host];
    return {{"host", host.name}, {"device", host.nics[end.nic].device}, {"port", host.nics[end.nic].port}};
  };
  const PathCounts& counts = test.counts;
  return {{"from", end_json(test.from)},
          {"to", end_json(test.to)},
          {"failure", test.failure ? Json(name_of(*test.failure)) : Json()},
          {"detail", or_null(test.detail)},
          {"flows", counts.flows},
          {"dead_flows", counts.dead_flows},
          {"small_only_flows", counts.small_only_flows},
          {"sent", counts.sent},
          {"lost", counts.lost},
          {"bits_per_second", counts.bits_per_second > 0 ? Json(counts.bits_per_second) : Json()}};
}

}  // namespace

std::string fleet_json(const diagnosis::FleetVerdict& verdict) {
  Json document = suspects_document(verdict);
  document["time"] = format_iso_time(verdict.fleet.at);
  document["window_seconds"] = to_seconds(verdict.fleet.window);
  Json& hosts = document["hosts"] = Json::array();
  std::size_t nic = 0;
  for (const FleetHost& host : verdict.fleet.hosts) {
    Json affected = Json::array();
    for (const FleetPort& port : host.ports) {
      if (std::ranges::binary_search(verdict.affected, nic++)) affected.push_back(port.device);
    }
    hosts.push_back({{"name", host.name},
                     {"data", name_of(host.data)},
                     {"ports", host.ports.size()},
                     {"affected_devices", affected}});
  }
  return json_line(document);
}

std::string mesh_json(const diagnosis::MeshVerdict& verdict) {
  Json document = suspects_document(verdict);
  document["exclude"] = verdict.exclude;
  document["rounds"] = verdict.rounds;
  document["hosts"] = json_array(verdict.hosts, [](const MeshHost& host) -> Json {
    return {{"name", host.name}, {"absent", host.absence ? Json(name_of(*host.absence)) : Json()}};
  });
  document["tests"] = json_array(verdict.tests, [&](const PathTest& test) { return path_test_json(verdict, test); });
  return json_line(document);
}

}  // namespace rdmatop::report
