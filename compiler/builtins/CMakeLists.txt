add_subdirectory(library)

teracl_library(teracl_builtin_abi SOURCES image_abi.cpp printf_buffer.cpp printf_format.cpp)

teracl_library(teracl_builtins LLVM
  SOURCES atomic.cpp call.cpp conversion.cpp geometric.cpp image.cpp integer.cpp library.cpp lower_builtins.cpp
          math.cpp origins.cpp printf.cpp relational.cpp signature.cpp sub_group.cpp vector.cpp work_group.cpp
  LINK teracl_builtin_abi teracl_primitives)

# Assembled apart, because a compiler cache would not see the included file change.
set(bitcode "${CMAKE_CURRENT_BINARY_DIR}/library/library.bc")
set(embedded "${CMAKE_CURRENT_BINARY_DIR}/library_bitcode.o")
add_custom_command(
  OUTPUT "${embedded}"
  COMMAND "${TERACL_CLANG}" -c -I "${CMAKE_CURRENT_BINARY_DIR}/library" "${CMAKE_CURRENT_SOURCE_DIR}/library_bitcode.s"
          -o "${embedded}"
  DEPENDS library_bitcode.s teracl_builtin_library "${bitcode}" VERBATIM)
target_sources(teracl_builtins PRIVATE "${embedded}")
