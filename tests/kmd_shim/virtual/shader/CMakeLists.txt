teracl_test(vgpu_shader_test
  SOURCES alu_test.cpp control_flow_test.cpp counts_test.cpp llvm_kernel_test.cpp memory_test.cpp rig.cpp texture_test.cpp
  LINK teracl_vgpu_shader teracl_r600_llvm_peer)
