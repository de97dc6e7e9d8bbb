teracl_test(cpu_compiler_test LLVM
  SOURCES backend_test.cpp divergence_test.cpp full_rounds_test.cpp interior_test.cpp narrow_addresses_test.cpp
  LINK teracl_compiler_cpu)
