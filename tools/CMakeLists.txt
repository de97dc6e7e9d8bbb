find_package(CLI11 REQUIRED)

teracl_library(teracl_installation SOURCES installation.cpp LINK ${CMAKE_DL_LIBS})
teracl_library(teracl_commands LLVM
  SOURCES compile_command.cpp files.cpp inspect_commands.cpp process.cpp spirv_commands.cpp vgpu_command.cpp
  LINK teracl_compiler teracl_drm teracl_installation teracl_r600 teracl_spirv teracl_vgpu_settings)

add_executable(teracl completion.cpp main.cpp manual_page.cpp selftest.cpp selftest_steps.cpp)
teracl_use_kind(teracl plain)
target_compile_definitions(teracl PRIVATE TERACL_VERSION="${PROJECT_VERSION}")
target_link_libraries(teracl PRIVATE teracl_commands teracl_runtime_cpu teracl_runtime_radeon CLI11::CLI11)
add_dependencies(teracl teracl_vgpu)

add_custom_command(
  OUTPUT teracl.1 teracl.bash
  COMMAND teracl manual > teracl.1
  COMMAND teracl completion > teracl.bash
  DEPENDS teracl VERBATIM)
add_custom_target(teracl_manual ALL DEPENDS teracl.1 teracl.bash)
