# A sanitized build instruments some folders, and takes the other objects from a plain build.
set(TERACL_SANITIZE "" CACHE STRING "address, for ASan and UBSan, or thread")
set(TERACL_PLAIN_BUILD "${PROJECT_SOURCE_DIR}/build" CACHE PATH "The finished build that a sanitized one draws on")
if(NOT TERACL_SANITIZE)
  return()
elseif(TERACL_SANITIZE STREQUAL address)
  # Debian's LLVM has no type information for the check of dynamic types, and a kernel has none before its entry.
  set(sanitizer_options -fsanitize=address,undefined -fno-sanitize=vptr,function -fno-sanitize-recover=all)
  set(sanitizer_library libclang_rt.asan-x86_64.so)
  set(sanitized_folders "^(compiler|icd|kmd_shim|runtime|tools|tests/fuzz)")
elseif(TERACL_SANITIZE STREQUAL thread)
  # A compilation has one thread and its own data, so the threads meet in these folders.
  set(sanitizer_options -fsanitize=thread)
  set(sanitizer_library libclang_rt.tsan-x86_64.so)
  set(sanitized_folders "^(icd|kmd_shim/drm|runtime)")
else()
  message(FATAL_ERROR "TERACL_SANITIZE is '${TERACL_SANITIZE}', not address or thread")
endif()
set(fuzzed_folders "^(compiler(/builtins|/spirv|/r600/isa)?|tests/fuzz)$")

# The sanitizer's library is shared, so that the driver's libraries still have no undefined symbol.
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-runtime-dir OUTPUT_VARIABLE sanitizer_libraries
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
cmake_path(ABSOLUTE_PATH sanitizer_library BASE_DIRECTORY "${sanitizer_libraries}")
add_link_options(${sanitizer_options} -shared-libsan "LINKER:-rpath,${sanitizer_libraries}")
list(APPEND sanitizer_options -O1 -gline-tables-only -fno-omit-frame-pointer)

# Adds "_sanitized" to the kind in `kind_variable` if the target is to be instrumented.
function(teracl_sanitize target kind_variable)
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  if(NOT folder MATCHES "${sanitized_folders}" OR ${kind_variable} MATCHES "test")
    set_property(TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER
                 "${PROJECT_SOURCE_DIR}/cmake/reuse-object" "${TERACL_PLAIN_BUILD}" ${CMAKE_CXX_COMPILER_LAUNCHER})
    return()
  endif()
  set(${kind_variable} ${${kind_variable}}_sanitized PARENT_SCOPE)
  if(TERACL_SANITIZE STREQUAL address AND folder MATCHES "${fuzzed_folders}")
    target_compile_options(${target} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)
  endif()
endfunction()
