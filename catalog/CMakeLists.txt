rdmatop_library(catalog PUBLIC rdmatop_core)
