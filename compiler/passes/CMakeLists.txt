teracl_library(teracl_primitives LLVM SOURCES ignores_groups.cpp primitives.cpp)
teracl_library(teracl_widen LLVM
  SOURCES block_order.cpp divergence.cpp lane_builder.cpp lock_step.cpp shape.cpp widen.cpp widen_arithmetic.cpp
          widen_atomics.cpp widen_division.cpp widen_indexed.cpp widen_lookups.cpp widen_memory.cpp)
