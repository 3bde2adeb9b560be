#include "report/json.hpp"

namespace rdmatop::report {

Json json_document() { return Json{{"schema", 1}}; }

std::string json_line(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n'; }

}  // namespace rdmatop::report
