install(TARGETS rdmatop)
