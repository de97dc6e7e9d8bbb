# Clang's header of types and macros is embedded, so that the driver reads no file at run time.
set(base_header_path "${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include/opencl-c-base.h")
file(READ "${base_header_path}" base_header)
# The standard makes NAN a constant expression, and Clang cannot fold as_float. The bits are the same.
string(REPLACE "NAN as_float(INT_MAX)" "NAN (__builtin_nanf(\"0x3fffff\"))" base_header "${base_header}")
file(CONFIGURE OUTPUT generated/opencl_c_base.inc CONTENT "R\"header(@base_header@)header\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${base_header_path}")

set(clang_libraries clangCodeGen clangFrontend clangOptions clangSerialization clangParse clangSema clangAPINotes
    clangAnalysis clangAnalysisLifetimeSafety clangASTMatchers clangEdit clangAST clangLex clangBasic clangSupport
    LLVMCoverage LLVMFrontendDriver LLVMFrontendHLSL LLVMFrontendOpenMP LLVMOption)
list(TRANSFORM clang_libraries REPLACE "(.+)" "${LLVM_LIBRARY_DIR}/lib\\1.a")

teracl_library(teracl_clc LLVM SOURCES frontend.cpp included_files.cpp options.cpp source_limits.cpp
  LINK teracl_allocation_limit teracl_cache teracl_features ${clang_libraries})
target_include_directories(teracl_clc PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
