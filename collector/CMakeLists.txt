rdmatop_library(collector PUBLIC rdmatop_os rdmatop_catalog
  PRIVATE PkgConfig::libnl PkgConfig::zstd ZLIB::ZLIB nlohmann_json::nlohmann_json)
include(${PROJECT_SOURCE_DIR}/cmake/Bpf.cmake)
