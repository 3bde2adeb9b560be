rdmatop_library(tui PUBLIC rdmatop_diagnosis PRIVATE PkgConfig::ncurses Threads::Threads)
