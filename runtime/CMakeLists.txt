add_subdirectory(cpu)
add_subdirectory(inspect)
add_subdirectory(radeon)

teracl_library(teracl_runtime
  SOURCES bindings.cpp context.cpp error.cpp event.cpp kernel.cpp launch.cpp launch_count.cpp memory_object.cpp
          object.cpp pixels.cpp platform.cpp program.cpp queue.cpp storage.cpp transfers.cpp
  LINK teracl_builtin_abi teracl_compiler teracl_runtime_cpu teracl_runtime_inspect teracl_runtime_radeon)
