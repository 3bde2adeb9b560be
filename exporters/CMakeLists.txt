rdmatop_library(exporters PUBLIC rdmatop_core rdmatop_analysis
  PRIVATE PkgConfig::prometheus PkgConfig::httplib OpenSSL::SSL ZLIB::ZLIB nlohmann_json::nlohmann_json Threads::Threads)
