add_subdirectory(shader)

teracl_library(teracl_vgpu_settings SOURCES settings.cpp LINK teracl_r600_isa)

add_library(teracl_vgpu SHARED buffer.cpp card.cpp command_processor.cpp compute_state.cpp device_file.cpp
            dma_engine.cpp executor.cpp file_tree.cpp hazards.cpp interposer.cpp log.cpp registers.cpp submission.cpp)
teracl_use_kind(teracl_vgpu plain)
target_include_directories(teracl_vgpu SYSTEM PRIVATE ${libdrm_INCLUDE_DIRS})
target_link_libraries(teracl_vgpu PRIVATE teracl_vgpu_settings teracl_vgpu_shader Threads::Threads)
target_link_options(teracl_vgpu PRIVATE LINKER:--no-undefined
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
# The precompiled header was made without the definition that CMake gives a shared library.
set_target_properties(teracl_vgpu PROPERTIES OUTPUT_NAME teracl-vgpu DEFINE_SYMBOL "")
