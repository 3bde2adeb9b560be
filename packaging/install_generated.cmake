# Runs at install time. Writes what `PROGRAM generate WHAT` prints to DESTINATION, and nothing to the build folder,
# which may not be root's to write.
function(install_generated program what destination)
  cmake_path(ABSOLUTE_PATH destination BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}/")
  set(path "$ENV{DESTDIR}${destination}")
  message(STATUS "Installing: ${path}")
  execute_process(COMMAND "${program}" generate ${what} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  cmake_path(GET path PARENT_PATH folder)
  execute_process(COMMAND install -d "${folder}" COMMAND_ERROR_IS_FATAL ANY)
  file(WRITE "${path}" "${text}")
  file(CHMOD "${path}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} "${destination}" PARENT_SCOPE)
endfunction()
