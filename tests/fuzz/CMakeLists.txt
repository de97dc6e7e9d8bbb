teracl_library(teracl_fuzz_targets LLVM SOURCES targets.cpp LINK teracl_compiler teracl_vgpu_shader)
teracl_library(teracl_fuzz_driver SOURCES driver.cpp LINK teracl_fuzz_targets)

add_executable(fuzz_seeds seeds.cpp)
teracl_use_kind(fuzz_seeds test)
target_link_libraries(fuzz_seeds PRIVATE teracl_fuzz_targets teracl_r600)
set_target_properties(fuzz_seeds PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")

if(TERACL_SANITIZE STREQUAL address)
  add_executable(fuzz_parser "${PROJECT_BINARY_DIR}/generated/empty.cpp")
  target_link_libraries(fuzz_parser PRIVATE teracl_fuzz_driver
                        "${sanitizer_libraries}/libclang_rt.fuzzer_no_main-x86_64.a")
  set_target_properties(fuzz_parser PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
endif()
