rdmatop_library(cli
  PUBLIC rdmatop_core rdmatop_collector rdmatop_probes rdmatop_analysis rdmatop_triage rdmatop_exporters rdmatop_tui
  PRIVATE CLI11::CLI11)
include(${PROJECT_SOURCE_DIR}/cmake/Version.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Demo.cmake)

add_executable(rdmatop main.cpp)
target_link_libraries(rdmatop PRIVATE rdmatop_cli)
