# Each NAME_fuzz.cpp is the libFuzzer program fuzz_NAME, and seeds/NAME holds its first inputs.
add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS *_fuzz.cpp)
foreach(source ${sources})
  string(REGEX REPLACE ".*/(.*)_fuzz\\.cpp" "fuzz_\\1" name ${source})
  if(RDMATOP_SANITIZE MATCHES "fuzzer-no-link")
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    # Only compiled, so that every build keeps it in step with the code.
    add_library(${name} OBJECT ${source})
  endif()
  target_link_libraries(${name} PRIVATE rdmatop_collector rdmatop_probes rdmatop_fleet rdmatop_triage rdmatop_exporters
                                        rdmatop_report)
  add_dependencies(fuzzers ${name})
endforeach()
