add_subdirectory(shader)

# Linked before libc, the card's library interposes just as it does when preloaded.
teracl_test(vgpu_card_test SOURCES card_test.cpp client.cpp stream_rules_test.cpp
            LINK teracl_vgpu teracl_r600_isa PkgConfig::libdrm)

teracl_test(vgpu_command_test SOURCES command_test.cpp)
target_compile_definitions(vgpu_command_test PRIVATE TERACL_PROGRAM="$<TARGET_FILE:teracl>"
                           VGPU_LIBRARY="$<TARGET_FILE:teracl_vgpu>" CARD_TEST="$<TARGET_FILE:vgpu_card_test>")
add_dependencies(vgpu_command_test teracl vgpu_card_test)
