rdmatop_library(tui PUBLIC rdmatop_core rdmatop_analysis PRIVATE PkgConfig::ncurses Threads::Threads)
