rdmatop_library(probes PUBLIC rdmatop_core PRIVATE PkgConfig::verbs OpenSSL::Crypto Threads::Threads)
