# Builds the demo recording into rdmatop_cli, so that --demo works wherever the program is.
set(demo ${PROJECT_SOURCE_DIR}/cli/demo.jsonl.zst)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${demo})
file(READ ${demo} DEMO_BYTES HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" DEMO_BYTES "${DEMO_BYTES}")
file(CONFIGURE OUTPUT demo_recording.cpp @ONLY CONTENT [[
#include "cli/demo_recording.hpp"
using namespace std::string_view_literals;
std::string_view rdmatop::cli::demo_recording() { return "@DEMO_BYTES@"sv; }
]])
target_sources(rdmatop_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/demo_recording.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/demo_recording.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
