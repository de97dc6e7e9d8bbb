teracl_library(teracl_r600_isa
  SOURCES assemble.cpp chip.cpp clause_checks.cpp decode.cpp disassemble.cpp rules.cpp validate.cpp violation.cpp)
