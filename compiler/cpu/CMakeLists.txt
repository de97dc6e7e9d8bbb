teracl_library(teracl_compiler_cpu LLVM
  SOURCES abi.cpp backend.cpp bind_to_launch.cpp block_shape.cpp fetch_ahead.cpp finish.cpp full_rounds.cpp
          group_loops.cpp guard_divisions.cpp host.cpp
          interior.cpp kernel_traits.cpp late_components.cpp
          llvm_faults.cpp memory_order.cpp merge_accesses.cpp narrow_addresses.cpp object_code.cpp
          pointer_phis.cpp pointer_values.cpp private_arrays.cpp rate_axes.cpp retry_loops.cpp row_walks.cpp
          saved_values.cpp vectorize_loops.cpp wide_masks.cpp widen_counters.cpp
  LINK teracl_compiler teracl_widen)
