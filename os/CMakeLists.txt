rdmatop_library(os PUBLIC rdmatop_core PRIVATE PkgConfig::zstd ZLIB::ZLIB Threads::Threads)
