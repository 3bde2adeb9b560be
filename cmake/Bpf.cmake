# Compiles the BPF programs and builds them into rdmatop_collector, where clang and libbpf's headers are there.
find_program(BPF_CLANG NAMES clang clang-19 clang-18 clang-17 clang-16 clang-15 clang-14)
pkg_check_modules(bpf QUIET libbpf>=1.0)
set(bpf_architectures x86_64 aarch64)
set(bpf_possible OFF)
if(BPF_CLANG AND bpf_FOUND AND CMAKE_SYSTEM_PROCESSOR IN_LIST bpf_architectures)
  set(bpf_possible ON)
endif()
set(RDMATOP_TRACE AUTO CACHE STRING "Build tracing with eBPF: ON, OFF, or AUTO for where it can be built")
if(NOT RDMATOP_TRACE)
  return()
elseif(NOT bpf_possible AND RDMATOP_TRACE STREQUAL AUTO)
  message(WARNING "Building without tracing, which needs clang, libbpf 1.0 or later, and x86-64 or arm64")
  return()
elseif(NOT bpf_possible)
  message(FATAL_ERROR "RDMATOP_TRACE needs clang, libbpf 1.0 or later, and x86-64 or arm64")
endif()

string(REPLACE "x86_64" "x86" bpf_architecture ${CMAKE_SYSTEM_PROCESSOR})
string(REPLACE "aarch64" "arm64" bpf_architecture ${bpf_architecture})
# The BPF target knows no multiarch folder, where asm/types.h is.
set(bpf_includes ${bpf_INCLUDE_DIRS} /usr/include/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
list(TRANSFORM bpf_includes PREPEND -idirafter)
set(bpf_folder ${PROJECT_SOURCE_DIR}/collector/bpf)
set(bpf_object ${CMAKE_CURRENT_BINARY_DIR}/trace.bpf.o)
file(GLOB bpf_sources ${bpf_folder}/*.[ch])
add_custom_command(OUTPUT ${bpf_object} DEPENDS ${bpf_sources} VERBATIM
  COMMAND ${BPF_CLANG} -target bpf -mcpu=v3 -O2 -g -Wall "$<$<BOOL:${RDMATOP_WERROR}>:-Werror>"
          -D__TARGET_ARCH_${bpf_architecture} ${bpf_includes} -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.
          -fdebug-compilation-dir=. -c ${bpf_folder}/trace.bpf.c -o ${bpf_object}
  COMMAND_EXPAND_LISTS)

rdmatop_embed(collector ${bpf_object} collector/bpf/object.hpp bpf_object_bytes)
target_compile_definitions(rdmatop_collector PRIVATE RDMATOP_TRACE)
target_include_directories(rdmatop_collector PRIVATE ${bpf_INCLUDE_DIRS})
