rdmatop_library(probes PUBLIC rdmatop_os rdmatop_catalog PkgConfig::verbs PRIVATE OpenSSL::Crypto nlohmann_json::nlohmann_json)
