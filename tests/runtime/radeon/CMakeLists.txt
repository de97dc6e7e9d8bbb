# Linked before libc, the virtual card's library interposes just as it does when preloaded.
teracl_test_program(radeon_test LLVM
  SOURCES arithmetic_test.cpp division_test.cpp bookkeeping_test.cpp gpu.cpp heaps_test.cpp memory_model_test.cpp merged_items_test.cpp stream_test.cpp
          own_clearing_test.cpp removal_test.cpp specialized_test.cpp tables_test.cpp textures_test.cpp
  LINK teracl_vgpu teracl_runtime_radeon PkgConfig::libdrm)
gtest_discover_tests(radeon_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     PROPERTIES TIMEOUT 300 ENVIRONMENT "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/tests/cache"
                     ENVIRONMENT_MODIFICATION "TERACL_VGPU_CHIPS=set:cayman,cypress,barts,cedar")
