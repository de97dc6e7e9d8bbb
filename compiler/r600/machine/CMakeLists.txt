# What follows instruction selection does without LLVM.
teracl_library(teracl_r600_machine_passes
  SOURCES allocate.cpp coalesce.cpp constrain.cpp cost.cpp dead_code.cpp dependences.cpp emit.cpp group.cpp hoist.cpp
          ir.cpp liveness.cpp predicate.cpp schedule.cpp slots.cpp spill.cpp
  LINK teracl_r600_isa)

teracl_library(teracl_r600_machine LLVM
  SOURCES balance.cpp machine.cpp select.cpp select_arithmetic.cpp select_conditions.cpp select_graphics.cpp
          select_legal_ops.cpp selector.cpp structure.cpp
  LINK teracl_r600_machine_passes teracl_r600_legal_ir teracl_debug)
