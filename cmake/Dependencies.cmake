find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
pkg_check_modules(libdrm REQUIRED IMPORTED_TARGET libdrm)
find_library(TERACL_SPIRV_TOOLS libSPIRV-Tools.a REQUIRED)
find_library(TERACL_OPENCL_LOADER OpenCL REQUIRED)
find_program(TERACL_CLANG clang HINTS "${LLVM_TOOLS_BINARY_DIR}" NO_DEFAULT_PATH REQUIRED)
find_program(TERACL_LLD ld.lld HINTS "${LLVM_TOOLS_BINARY_DIR}" NO_DEFAULT_PATH REQUIRED)

# LLVM is linked statically and hidden, because a host program may load another one. llvm-config names the archives
# without the libraries (Z3, libxml2, libedit) that the imported targets would add to every process.
execute_process(
  COMMAND "${LLVM_TOOLS_BINARY_DIR}/llvm-config" --link-static --libfiles
          core irreader bitreader bitwriter linker passes orcjit x86codegen x86asmparser
  OUTPUT_VARIABLE llvm_archives OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_archives)
find_library(TERACL_ZLIB z REQUIRED)
find_library(TERACL_ZSTD zstd REQUIRED)
add_library(teracl_llvm INTERFACE)
target_link_libraries(teracl_llvm INTERFACE ${llvm_archives} "${TERACL_ZLIB}" "${TERACL_ZSTD}" Threads::Threads)
