add_subdirectory(unit)
add_subdirectory(tools)
add_subdirectory(fuzz)
