rdmatop_library(triage PUBLIC rdmatop_core rdmatop_analysis
  PRIVATE PkgConfig::re2 PkgConfig::zstd ZLIB::ZLIB PkgConfig::httplib nlohmann_json::nlohmann_json Threads::Threads)
