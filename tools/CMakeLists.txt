find_package(CLI11 REQUIRED)

teracl_library(teracl_commands LLVM SOURCES compile_command.cpp files.cpp spirv_commands.cpp
               LINK teracl_compiler teracl_r600 teracl_spirv)

add_executable(teracl main.cpp)
teracl_use_kind(teracl plain)
target_compile_definitions(teracl PRIVATE TERACL_VERSION="${PROJECT_VERSION}")
target_link_libraries(teracl PRIVATE teracl_commands CLI11::CLI11)

teracl_library(teracl_vgpu_command SOURCES vgpu_command.cpp LINK teracl_vgpu_settings)
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
target_compile_definitions(teracl_vgpu_command PRIVATE TERACL_BIN_TO_LIB="${bin_to_lib}")
target_link_libraries(teracl PRIVATE teracl_vgpu_command)
add_dependencies(teracl teracl_vgpu)

teracl_library(teracl_selftest SOURCES selftest.cpp selftest_steps.cpp
               LINK teracl_commands teracl_runtime_cpu teracl_runtime_radeon)
target_link_libraries(teracl PRIVATE teracl_selftest)

teracl_library(teracl_inspect_commands LLVM SOURCES inspect_commands.cpp LINK teracl_drm teracl_vgpu_command)
target_link_libraries(teracl PRIVATE teracl_inspect_commands)
install(TARGETS teracl RUNTIME DESTINATION "${CMAKE_INSTALL_BINDIR}")
