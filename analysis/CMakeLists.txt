rdmatop_library(analysis PUBLIC rdmatop_core)
