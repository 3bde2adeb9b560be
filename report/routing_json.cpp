#include "catalog/accl_fields.hpp"
#include "report/json.hpp"
#include "report/routing.hpp"

namespace rdmatop::report {
namespace {

Json nic_routing_json(const NicRouting& nic) {
  Json json;
  json["name"] = nic.name;
  json["pci"] = or_null(nic.pci);
  json["part_of"] = or_null(nic.part_of);
  json["adaptive_routing"] = name_of(nic.adaptive_routing);
  json["reason"] = or_null(nic.why.message);
  json["hint"] = or_null(nic.why.hint);
  json["fields"] = Json::object();
  for (const auto& [field, value] : nic.fields) json["fields"][field] = or_null(value);
  json["tool_rows"] = nic.rows;
  return json;
}

Json field_change_json(const FieldChange& change) {
  Json json;
  json["field"] = change.field;
  json["from"] = change.from;
  json["to"] = change.to;
  return json;
}

}  // namespace

std::string routing_json(const std::vector<NicRouting>& nics, std::optional<bool> expect_on) {
  Json json = json_document();
  if (expect_on) json["expect"] = *expect_on ? "on" : "off";
  json["devices"] = json_array(nics, [&](const NicRouting& nic) {
    Json device = nic_routing_json(nic);
    if (expect_on) device["as_expected"] = or_null(nic.meets(*expect_on));
    return device;
  });
  json["differences"] = Json::array();
  for (const AcclField& field : accl_fields()) {
    if (nics_by_value(nics, std::string(field.name)).size() > 1) json["differences"].push_back(field.name);
  }
  return json_line(json);
}

std::string routing_change_json(const RoutingChange& change) {
  Json json = json_document();
  json["dry_run"] = change.dry_run;
  json["devices"] = json_array(change.nics, [](const NicChange& nic) {
    Json device = nic_routing_json(nic.nic);
    device["changes"] = json_array(nic.changes, field_change_json);
    device["outcome"] = name_of(nic.outcome);
    device["command"] = or_null(nic.tool_command);
    return device;
  });
  json["undo"] = change.undo_commands;
  json["note"] = kRoutingChangeCaveat;
  return json_line(json);
}

}  // namespace rdmatop::report
