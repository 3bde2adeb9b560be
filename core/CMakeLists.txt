rdmatop_library(core PUBLIC fmt::fmt)
