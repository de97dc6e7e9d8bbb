add_executable(random_kernels expressions.cpp main.cpp program.cpp statements.cpp)
set_target_properties(random_kernels PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
target_link_libraries(random_kernels PRIVATE teracl_sample_support)
teracl_use_kind(random_kernels test)
