add_subdirectory(isa)
add_subdirectory(legalize)
add_subdirectory(machine)

teracl_library(teracl_r600 LLVM SOURCES backend.cpp code_cache.cpp host_steps.cpp
               LINK teracl_cache teracl_compiler teracl_r600_legalize teracl_r600_machine)
