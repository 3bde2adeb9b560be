rdmatop_library(probes PUBLIC rdmatop_os rdmatop_catalog PRIVATE PkgConfig::gnutls nlohmann_json::nlohmann_json)
target_include_directories(rdmatop_probes SYSTEM PUBLIC ${verbs_INCLUDE_DIRS})
target_include_directories(rdmatop_probes SYSTEM PRIVATE ${mad_INCLUDE_DIRS})
