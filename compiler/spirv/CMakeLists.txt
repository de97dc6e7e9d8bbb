include(grammar_tables.cmake)

# Words and text, without LLVM.
teracl_library(teracl_spirv_binary
  SOURCES binary.cpp block_order.cpp grammar.cpp spt.cpp summary.cpp text.cpp validate.cpp
  LINK "${TERACL_SPIRV_TOOLS}")
target_include_directories(teracl_spirv_binary PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

teracl_library(teracl_spirv LLVM
  SOURCES arithmetic.cpp builtin_call.cpp builtin_variables.cpp composites.cpp conversions.cpp functions.cpp
          globals.cpp groups.cpp images.cpp kernels.cpp lines.cpp memory.cpp opencl_std.cpp reader.cpp translation.cpp types.cpp
  LINK teracl_allocation_limit teracl_spirv_binary)
