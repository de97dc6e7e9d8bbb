teracl_library(teracl_r600_legal_ir LLVM SOURCES legal_ir.cpp)
teracl_library(teracl_r600_legalize LLVM
  SOURCES arithmetic.cpp coherence.cpp combine_accesses.cpp conversions.cpp division.cpp emit_accesses.cpp emitter.cpp
          hardware_operations.cpp induction.cpp inputs.cpp integers.cpp intrinsics.cpp legalize.cpp memory.cpp merge_items.cpp polish.cpp
          precompute.cpp reals.cpp
          small_arrays.cpp translate.cpp unroll.cpp values.cpp
  LINK teracl_r600_legal_ir teracl_compiler teracl_widen)
