# For LD_PRELOAD. It uses libibverbs's header and none of its code.
add_library(verbs_standin SHARED devices.cpp fabric.cpp objects.cpp qps.cpp transfer.cpp)
target_include_directories(verbs_standin PRIVATE ${verbs_INCLUDE_DIRS})
target_link_libraries(verbs_standin PRIVATE Threads::Threads)
# It is also loaded into programs that have no sanitizer runtime.
target_compile_options(verbs_standin PRIVATE -fno-sanitize=all)
target_link_options(verbs_standin PRIVATE -fno-sanitize=all)
