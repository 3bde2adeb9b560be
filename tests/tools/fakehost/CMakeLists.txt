add_executable(fakehost fakehost.cpp)
target_link_libraries(fakehost PRIVATE rdmatop_collector)
