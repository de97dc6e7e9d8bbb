teracl_library(teracl_r600_legal_ir LLVM SOURCES flatten.cpp legal_ir.cpp)
teracl_library(teracl_r600_legalize LLVM
  SOURCES arithmetic.cpp coherence.cpp combine_accesses.cpp conversions.cpp division.cpp early_fetches.cpp
          emit_accesses.cpp emitter.cpp facts.cpp hardware_operations.cpp host_terms.cpp induction.cpp inputs.cpp
          integers.cpp intrinsics.cpp legalize.cpp local_accesses.cpp memory.cpp merge_items.cpp narrow_accesses.cpp
          offsets.cpp own_clearing.cpp polish.cpp precompute.cpp reals.cpp regroup.cpp simplify.cpp slot_t.cpp
          small_arrays.cpp tables.cpp translate.cpp unroll.cpp values.cpp
  LINK teracl_r600_abi teracl_r600_legal_ir teracl_compiler teracl_widen)
