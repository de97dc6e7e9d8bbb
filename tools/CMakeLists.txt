find_package(CLI11 REQUIRED)

teracl_library(teracl_commands LLVM SOURCES compile_command.cpp files.cpp spirv_commands.cpp
               LINK teracl_compiler teracl_r600 teracl_spirv)

add_executable(teracl main.cpp)
teracl_use_kind(teracl plain)
target_compile_definitions(teracl PRIVATE TERACL_VERSION="${PROJECT_VERSION}")
target_link_libraries(teracl PRIVATE teracl_commands CLI11::CLI11)

teracl_library(teracl_installation SOURCES installation.cpp LINK ${CMAKE_DL_LIBS})
teracl_library(teracl_vgpu_command SOURCES vgpu_command.cpp LINK teracl_installation teracl_vgpu_settings)
target_link_libraries(teracl PRIVATE teracl_vgpu_command)
add_dependencies(teracl teracl_vgpu)

teracl_library(teracl_selftest SOURCES selftest.cpp selftest_steps.cpp
               LINK teracl_commands teracl_installation teracl_runtime_cpu teracl_runtime_radeon)
target_link_libraries(teracl PRIVATE teracl_selftest)

teracl_library(teracl_inspect_commands LLVM SOURCES inspect_commands.cpp LINK teracl_drm teracl_vgpu_command)
target_link_libraries(teracl PRIVATE teracl_inspect_commands)

teracl_library(teracl_help SOURCES completion.cpp manual_page.cpp LINK teracl_r600_isa)
target_link_libraries(teracl PRIVATE teracl_help)
add_custom_command(
  OUTPUT teracl.1 teracl.bash
  COMMAND teracl manual > teracl.1
  COMMAND teracl completion > teracl.bash
  DEPENDS teracl VERBATIM)
add_custom_target(teracl_manual ALL DEPENDS teracl.1 teracl.bash)
