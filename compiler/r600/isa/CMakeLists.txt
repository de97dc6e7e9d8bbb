teracl_library(teracl_r600_isa SOURCES chip.cpp)
