add_executable(qpload qpload.cpp)
target_link_libraries(qpload PRIVATE PkgConfig::verbs mlx5 Threads::Threads)
