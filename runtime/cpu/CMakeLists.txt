teracl_library(teracl_jit LLVM SOURCES jit.cpp perf_map.cpp LINK teracl_debug)
teracl_library(teracl_runtime_cpu
  SOURCES device.cpp group_sizes.cpp kernel.cpp large_copies.cpp machine.cpp memory.cpp spare_memory.cpp stream.cpp
          tallies.cpp trial.cpp variants.cpp worker_pool.cpp zeroed_bytes.cpp
  LINK teracl_compiler_cpu teracl_jit Threads::Threads)
