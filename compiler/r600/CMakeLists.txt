teracl_library(teracl_r600_abi SOURCES kernel_abi.cpp)

add_subdirectory(isa)
add_subdirectory(legalize)
add_subdirectory(machine)

teracl_library(teracl_r600 LLVM SOURCES backend.cpp code_cache.cpp forms.cpp host_steps.cpp occupancy.cpp
               LINK teracl_cache teracl_compiler teracl_r600_legalize teracl_r600_machine)
