add_library(other_device SHARED other_device.cpp)
target_link_libraries(other_device PRIVATE PkgConfig::verbs ${CMAKE_DL_LIBS})
