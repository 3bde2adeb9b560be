rdmatop_library(probes PUBLIC rdmatop_os rdmatop_catalog PRIVATE PkgConfig::verbs OpenSSL::Crypto nlohmann_json::nlohmann_json)
