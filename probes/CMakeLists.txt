rdmatop_library(probes PUBLIC rdmatop_os rdmatop_catalog PkgConfig::verbs PRIVATE OpenSSL::Crypto nlohmann_json::nlohmann_json)
target_include_directories(rdmatop_probes SYSTEM PRIVATE ${mad_INCLUDE_DIRS})
