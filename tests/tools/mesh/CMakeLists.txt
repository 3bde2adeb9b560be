add_executable(mesh mesh.cpp)
target_link_libraries(mesh PRIVATE rdmatop_probes PkgConfig::verbs)
