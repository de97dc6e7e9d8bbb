teracl_library(teracl_compiler_cpu LLVM
  SOURCES abi.cpp backend.cpp bind_to_launch.cpp block_shape.cpp finish.cpp group_loops.cpp guard_divisions.cpp host.cpp
          merge_accesses.cpp narrow_addresses.cpp object_code.cpp pointer_values.cpp private_arrays.cpp
          row_walks.cpp saved_values.cpp wide_masks.cpp
  LINK teracl_compiler teracl_widen)
