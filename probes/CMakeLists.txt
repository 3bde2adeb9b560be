rdmatop_library(probes PUBLIC rdmatop_core PRIVATE PkgConfig::verbs Threads::Threads)
