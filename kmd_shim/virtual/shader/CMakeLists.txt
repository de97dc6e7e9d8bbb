teracl_library(teracl_vgpu_shader
  SOURCES alu.cpp alu_clause.cpp alu_transcendental.cpp alu_wide.cpp control_flow.cpp cycle_model.cpp descriptors.cpp
          features.cpp fetch.cpp group_runner.cpp kernel.cpp launch.cpp lds.cpp memory.cpp rat.cpp shader_core.cpp
          texel.cpp texture.cpp
  LINK teracl_r600_isa Threads::Threads)
