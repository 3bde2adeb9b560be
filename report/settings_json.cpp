#include "report/json.hpp"
#include "report/settings.hpp"

namespace rdmatop::report {

std::string settings_json(const std::string& path, bool exists, const std::vector<SettingInForce>& settings) {
  Json json = json_document();
  json["file"] = exists ? Json(path) : Json();
  json["settings"] = json_array(settings, [](const SettingInForce& setting) {
    return Json{{"command", or_null(setting.command)},
                {"key", setting.key},
                {"values", setting.values},
                {"source", setting.source},
                {"line", or_null(setting.line)}};
  });
  return json_line(json);
}

}  // namespace rdmatop::report
