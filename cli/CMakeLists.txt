rdmatop_library(cli
  PUBLIC rdmatop_collector rdmatop_probes rdmatop_fleet rdmatop_triage rdmatop_exporters rdmatop_report rdmatop_tui
  PRIVATE CLI11::CLI11)
include(${PROJECT_SOURCE_DIR}/cmake/Version.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Demo.cmake)

add_executable(rdmatop main.cpp)
target_link_libraries(rdmatop PRIVATE rdmatop_cli)
