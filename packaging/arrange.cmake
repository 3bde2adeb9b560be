# Runs on what CPack has staged, once for each kind of package.
set(prefix "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")
if(CPACK_GENERATOR STREQUAL DEB)
  file(RENAME "${prefix}/share/zsh/site-functions" "${prefix}/share/zsh/vendor-completions")
endif()
execute_process(COMMAND gzip -9n "${prefix}/share/man/man1/rdmatop.1" COMMAND_ERROR_IS_FATAL ANY)
if(CPACK_RDMATOP_CARRY_FROM)
  execute_process(COMMAND python3 "${CMAKE_CURRENT_LIST_DIR}/release/carry.py" "${CPACK_RDMATOP_CARRY_FROM}" "${prefix}"
    COMMAND_ERROR_IS_FATAL ANY)
endif()
