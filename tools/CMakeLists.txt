find_package(CLI11 REQUIRED)

teracl_library(teracl_commands LLVM SOURCES files.cpp spirv_commands.cpp LINK teracl_spirv)

add_executable(teracl main.cpp)
teracl_use_kind(teracl plain)
target_compile_definitions(teracl PRIVATE TERACL_VERSION="${PROJECT_VERSION}")
target_link_libraries(teracl PRIVATE teracl_commands CLI11::CLI11)
