cmake_minimum_required(VERSION 3.22)
project(rdmatop VERSION 0.2.0 DESCRIPTION "Diagnostics and observability for RDMA clusters" LANGUAGES CXX)

option(RDMATOP_TESTS "Build the tests and their tools" OFF)
option(RDMATOP_WERROR "Treat warnings as errors" OFF)
set(RDMATOP_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)

set(RDMATOP_FOLDERS core os catalog collector probes fleet analysis diagnosis triage exporters report tui cli)
foreach(folder ${RDMATOP_FOLDERS} packaging)
  add_subdirectory(${folder})
endforeach()

if(RDMATOP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
