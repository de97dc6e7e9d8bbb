teracl_test(tools_test SOURCES bench_test.cpp check_test.cpp compile_test.cpp debug_errors_test.cpp help_test.cpp
            install_test.cpp manual_test.cpp programs_test.cpp selftest_test.cpp shell.cpp spirv_commands_test.cpp
            vgpu_test.cpp)
target_compile_definitions(tools_test PRIVATE TERACL_BUILD_DIR="${PROJECT_BINARY_DIR}"
                           TERACL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_property(SOURCE shell.cpp PROPERTY COMPILE_OPTIONS "-DSANITIZER_LIBRARY=\"${sanitizer_library}\"")
add_dependencies(tools_test teracl teracl_icd teracl_manual teracl-bench samples vgpu_card_test)
