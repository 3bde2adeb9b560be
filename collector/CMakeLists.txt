rdmatop_library(collector PUBLIC rdmatop_core
  PRIVATE PkgConfig::libnl PkgConfig::zstd ZLIB::ZLIB nlohmann_json::nlohmann_json Threads::Threads)
