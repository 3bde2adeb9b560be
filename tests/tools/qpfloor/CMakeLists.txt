add_executable(qpfloor qpfloor.cpp)
