#include "report/info_report.hpp"
#include "report/json.hpp"

namespace rdmatop::report {

std::string info_json(const InfoReport& info) {
  const Host& host = info.snapshot->host;
  Json json = json_document();
  json["version"] = info.version;
  json["commit"] = info.commit;
  json["host"] = {{"name", host.name}, {"kernel", host.kernel_release}};
  json["user"] = {{"uid", info.uid}, {"capabilities", info.capabilities}};
  for (const auto& [kind, of_host] : info.in_host_namespace) json["in_host_namespace"][kind] = or_null(of_host);
  json["devices"] = json_array(info.snapshot->devices, [](const Device& device) { return device.name; });
  json["no_device"] = host.absence ? Json{{"reason", host.absence->reason}, {"hint", host.absence->hint}} : Json();
  json["readers"] = json_array(info.readers, [](const ReaderAccess& reader) {
    return Json{{"name", reader.name},
                {"state", name_of(reader.state)},
                {"gives", reader.gives},
                {"needs", reader.needs},
                {"can_disable", reader.can_disable}};
  });
  return json_line(json);
}

}  // namespace rdmatop::report
