teracl_library(teracl_inspect_log LLVM SOURCES log.cpp mode.cpp)
# The names of the API's error codes, as rows of a table.
find_file(TERACL_CL_HEADER CL/cl.h REQUIRED)
file(STRINGS "${TERACL_CL_HEADER}" errors REGEX "^#define CL_[A-Z_]+ +-[0-9]+$")
list(FILTER errors EXCLUDE REGEX "CL_BUILD_(NONE|ERROR|IN_PROGRESS)")
list(TRANSFORM errors REPLACE "#define ([A-Z_]+) +(.+)" "{\\2, \"\\1\"},\n")
list(JOIN errors "" errors)
file(CONFIGURE OUTPUT generated/error_names.inc CONTENT "${errors}")
target_include_directories(teracl_inspect_log PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

teracl_library(teracl_history SOURCES cells.cpp history.cpp)
teracl_library(teracl_runtime_inspect LLVM
  SOURCES checked_device.cpp checker.cpp checker_meetings.cpp compared_device.cpp debugged_device.cpp devices.cpp
          differences.cpp fiber.cpp item_code.cpp reports.cpp stepper.cpp traced_device.cpp
  LINK teracl_compiler_check teracl_history teracl_inspect_log teracl_runtime_cpu)
# Fibers' frames are copied and abandoned, and the marks that ASan puts around their variables would not follow.
if(TERACL_SANITIZE STREQUAL address)
  target_compile_options(teracl_runtime_inspect PRIVATE -mllvm -asan-stack=0)
elseif(TERACL_SANITIZE STREQUAL thread)
  # They would also overflow TSan's record of the calls that have not returned.
  target_compile_options(teracl_runtime_inspect PRIVATE -fno-sanitize-thread-func-entry-exit)
endif()
