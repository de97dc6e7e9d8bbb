add_subdirectory(shader)

# Linked before libc, the card's library interposes just as it does when preloaded.
teracl_test(vgpu_card_test SOURCES card_test.cpp client.cpp stream_rules_test.cpp
            LINK teracl_vgpu teracl_r600_isa PkgConfig::libdrm)
