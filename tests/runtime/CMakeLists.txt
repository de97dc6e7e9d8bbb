add_subdirectory(cpu)
add_subdirectory(radeon)

teracl_test(unload_test SOURCES unload_test.cpp)
target_compile_definitions(unload_test PRIVATE TERACL_LIBRARY="$<TARGET_FILE:teracl_icd>")
add_dependencies(unload_test teracl_icd)
teracl_test(history_test SOURCES history_test.cpp LINK teracl_history)
