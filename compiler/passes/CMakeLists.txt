teracl_library(teracl_primitives LLVM SOURCES primitives.cpp)
