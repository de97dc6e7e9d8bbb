teracl_library(teracl_compiler_check LLVM
  SOURCES accesses.cpp backend.cpp components.cpp debugging.cpp definedness.cpp denormals.cpp hooks.cpp operations.cpp
          queries.cpp variables.cpp
  LINK teracl_compiler_cpu)
