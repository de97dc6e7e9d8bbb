teracl_library(teracl_runtime_radeon
  SOURCES arena.cpp devices.cpp dispatch.cpp free_ranges.cpp kernel.cpp launch.cpp packets.cpp preamble.cpp recorder.cpp
          local_memory.cpp slices.cpp specializer.cpp textures.cpp transfers.cpp
  LINK teracl_drm teracl_r600)
