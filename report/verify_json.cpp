#include "report/json.hpp"
#include "report/verify.hpp"

namespace rdmatop::report {

std::string verify_json(const VerifyReport& verify) {
  Json json = json_document();
  json["host"] = or_null(verify.host);
  json["passed"] = verify.failures() == 0;
  json["recorded"] = verify.recorded;
  json["checks"] = json_array(verify.checks, [](const VerifyCheck& check) {
    return Json{{"name", check.name},
                {"place", or_null(check.place)},
                {"status", name_of(check.outcome)},
                {"detail", check.detail},
                {"next", check.next}};
  });
  return json_line(json);
}

}  // namespace rdmatop::report
