teracl_library(teracl_inspect_log LLVM SOURCES log.cpp mode.cpp)
teracl_library(teracl_runtime_inspect LLVM
  SOURCES checked_device.cpp checker.cpp compared_device.cpp debugged_device.cpp devices.cpp differences.cpp fiber.cpp
          history.cpp item_code.cpp reports.cpp stepper.cpp traced_device.cpp
  LINK teracl_compiler_check teracl_inspect_log teracl_runtime_cpu)
