add_subdirectory(builtins)
add_subdirectory(check)
add_subdirectory(clc)
add_subdirectory(cpu)
add_subdirectory(passes)
add_subdirectory(r600)
add_subdirectory(spirv)

teracl_library(teracl_allocation_limit SOURCES allocation_limit.cpp claims.cpp)
# One thread-local variable of this dialect makes glibc put all of the driver's beside each thread's stack, if there is
# room. It would otherwise allocate them at their first use, and end the process if it cannot.
target_compile_options(teracl_allocation_limit PRIVATE -mtls-dialect=gnu2)
target_link_options(teracl_allocation_limit INTERFACE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=_Znwm,--wrap=_Znam
  LINKER:--wrap=_ZnwmSt11align_val_t,--wrap=_ZnwmSt11align_val_tRKSt9nothrow_t
  LINKER:--wrap=__cxa_guard_acquire,--wrap=__cxa_guard_release,--wrap=__cxa_guard_abort
  LINKER:--wrap=pthread_mutex_lock,--wrap=pthread_mutex_unlock
  LINKER:--wrap=pthread_rwlock_rdlock,--wrap=pthread_rwlock_wrlock,--wrap=pthread_rwlock_unlock)
teracl_library(teracl_debug SOURCES debug.cpp)
teracl_library(teracl_cache LLVM SOURCES build_id.cpp cache.cpp LINK teracl_debug)
target_link_options(teracl_cache INTERFACE LINKER:--build-id)
teracl_library(teracl_features SOURCES features.cpp)
teracl_library(teracl_compiler LLVM
  SOURCES binary.cpp bitcode.cpp call_graph.cpp compile.cpp describe_kernel.cpp large_stack.cpp
          link.cpp program_data.cpp program_parts.cpp
          passes/check_contract.cpp passes/expand_aggregates.cpp passes/expand_intrinsics.cpp
          passes/extract_kernel.cpp passes/freeze_layouts.cpp passes/known_grid.cpp passes/known_words.cpp
          passes/lower_kernel.cpp passes/normalize_flow.cpp
          passes/optimize.cpp passes/pass_runner.cpp passes/peepholes.cpp passes/rejoin_loops.cpp passes/unroll_loops.cpp
          passes/unspecified_results.cpp
  LINK teracl_allocation_limit teracl_builtins teracl_cache teracl_clc teracl_debug teracl_features teracl_primitives
       teracl_spirv)
