add_subdirectory(builtins)
add_subdirectory(clc)
add_subdirectory(cpu)
add_subdirectory(passes)
add_subdirectory(r600)
add_subdirectory(spirv)

teracl_library(teracl_debug SOURCES debug.cpp)
