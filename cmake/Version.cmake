# Gives rdmatop_cli the version and the commit, and configures again when HEAD moves.
set(RDMATOP_COMMIT "" CACHE STRING "The commit to name in --version, where the source is no git checkout")
set(commit "${RDMATOP_COMMIT}")
if(NOT commit)
  execute_process(COMMAND git rev-parse --path-format=absolute --git-path logs/HEAD --short=12 HEAD
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE lines RESULT_VARIABLE failed
    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(failed)
    set(commit unknown)
  else()
    string(REPLACE "\n" ";" lines "${lines}")
    list(POP_FRONT lines reflog commit)
    if(EXISTS "${reflog}")
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${reflog}")
    endif()
  endif()
endif()
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS "RDMATOP_VERSION=\"${PROJECT_VERSION}\";RDMATOP_COMMIT=\"${commit}\"")
set_source_files_properties(version.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
