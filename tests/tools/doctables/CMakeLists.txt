add_executable(doctables doctables.cpp)
target_link_libraries(doctables PRIVATE rdmatop_catalog)
