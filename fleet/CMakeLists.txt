rdmatop_library(fleet PUBLIC rdmatop_os rdmatop_catalog PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(rdmatop_fleet SYSTEM PRIVATE ${curl_INCLUDE_DIRS})
