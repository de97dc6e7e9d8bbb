teracl_test(r600_machine_test LLVM
  SOURCES control_flow_test.cpp machine_test.cpp passes_test.cpp random_kernel.cpp random_kernel_test.cpp select_test.cpp
  LINK teracl_r600_legalize teracl_r600_machine teracl_vgpu_shader)
