rdmatop_library(fleet PUBLIC rdmatop_os rdmatop_catalog PRIVATE PkgConfig::re2 PkgConfig::httplib nlohmann_json::nlohmann_json)
