rdmatop_library(collector PUBLIC rdmatop_os rdmatop_catalog
  PRIVATE PkgConfig::zstd ZLIB::ZLIB nlohmann_json::nlohmann_json)
target_include_directories(rdmatop_collector SYSTEM PRIVATE ${libnl_INCLUDE_DIRS})
include(${PROJECT_SOURCE_DIR}/cmake/Bpf.cmake)
