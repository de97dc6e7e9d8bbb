add_subdirectory(shader)

# Linked before libc, the card's library interposes just as it does when preloaded.
teracl_test(vgpu_card_test SOURCES card_test.cpp client.cpp stream_rules_test.cpp
            LINK teracl_vgpu teracl_r600_isa PkgConfig::libdrm)
# The groups of a garbled launch may store to one word. That is the kernel's race, which the card's threads act out.
if(TERACL_SANITIZE STREQUAL thread)
  file(CONFIGURE OUTPUT racy_kernels.cmake CONTENT [[
    set_tests_properties(Refusal.GarbledStreamsAreHarmless PROPERTIES ENVIRONMENT TSAN_OPTIONS=report_bugs=0)]])
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_BINARY_DIR}/racy_kernels.cmake")
endif()
