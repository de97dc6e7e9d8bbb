teracl_library(teracl_r600_legal_ir LLVM SOURCES legal_ir.cpp)
