rdmatop_library(tui PUBLIC rdmatop_analysis PRIVATE PkgConfig::ncurses Threads::Threads)
