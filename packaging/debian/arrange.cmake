# Moves what CPack has staged to where Debian expects it.
set(share "${CPACK_TEMPORARY_DIRECTORY}/usr/share")
file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
execute_process(COMMAND gzip -9n "${share}/man/man1/rdmatop.1" COMMAND_ERROR_IS_FATAL ANY)
