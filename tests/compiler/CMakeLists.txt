add_subdirectory(builtins)
add_subdirectory(cpu)
add_subdirectory(r600)
add_subdirectory(spirv)

teracl_test(compiler_test LLVM
  SOURCES binary_test.cpp cache_test.cpp large_stack_test.cpp link_test.cpp program_parts_test.cpp
          clc/frontend_test.cpp clc/options_test.cpp
          passes/lower_kernel_test.cpp passes/lowering_passes_test.cpp
  LINK teracl_compiler)
set_property(SOURCE binary_test.cpp PROPERTY COMPILE_OPTIONS "-DSAVED_BINARIES=\"${CMAKE_CURRENT_SOURCE_DIR}/saved\"")
