include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR}/rdmatop)

install(TARGETS rdmatop)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)
install(FILES ${PROJECT_SOURCE_DIR}/collector/bpf/LICENSE TYPE DOC RENAME copyright-bpf)
foreach(folder grafana provisioning rules runbook)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/dashboards/${folder} DESTINATION ${data}/dashboards PATTERN tests EXCLUDE)
endforeach()
install(DIRECTORY kubernetes DESTINATION ${data})
install(PROGRAMS slurm/health-check DESTINATION ${data}/slurm)
# systemd looks in lib, whatever the distribution calls its folder of libraries.
install(FILES systemd/rdmatop.service DESTINATION lib/systemd/system)
install(FILES systemd/trace.conf systemd/links.conf DESTINATION ${data}/systemd)
install(FILES systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME rdmatop.conf)

install(SCRIPT install_generated.cmake)
function(rdmatop_install_generated what destination)
  install(CODE "install_generated(\"$<TARGET_FILE:rdmatop>\" ${what} \"${destination}\")")
endfunction()
rdmatop_install_generated(man ${CMAKE_INSTALL_MANDIR}/man1/rdmatop.1)
rdmatop_install_generated(bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions/rdmatop)
rdmatop_install_generated(zsh ${CMAKE_INSTALL_DATADIR}/zsh/site-functions/_rdmatop)

set(CPACK_PACKAGE_CONTACT "unspecified" CACHE STRING "The .deb's Maintainer: whoever builds it for their fleet")
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DESCRIPTION
  "Says what is wrong with RDMA devices, or with the NCCL job that used them,
and what to do next: a live view, findings, transport probes, triage of job
logs, QP planning and a Prometheus exporter with dashboards and alerts.")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian/arrange.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# shlibdeps cannot see what is loaded at run time: the providers by libibverbs, and the other two by rdmatop.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ibverbs-providers, libarchive13, liblzma5, libcurl4")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libbpf1, libibmad5")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "mstflint, lldpd")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA debian/postinst debian/prerm debian/postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# Not left to the umask of whoever builds the package.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
