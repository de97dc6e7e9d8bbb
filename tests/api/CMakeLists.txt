teracl_test_program(api_test
  SOURCES
    both_devices_test.cpp
    buffer_test.cpp
    card_test.cpp
    device_test.cpp
    fixture.cpp
    host_environment_test.cpp
    host_memory_test.cpp
    host_process_test.cpp
    image_object_test.cpp
    lane_choices_test.cpp
    lane_edges_test.cpp
    lane_walks_test.cpp
    lanes_test.cpp
    language_test.cpp
    launch_test.cpp
    program_test.cpp
    queue_test.cpp
    spirv_test.cpp
    threads_test.cpp
  LINK "${TERACL_OPENCL_LOADER}" "${TERACL_SPIRV_TOOLS}" teracl_spirv_test_support)
target_compile_definitions(api_test PRIVATE CL_USE_DEPRECATED_OPENCL_1_0_APIS CL_USE_DEPRECATED_OPENCL_1_1_APIS
                           CL_USE_DEPRECATED_OPENCL_1_2_APIS)
set_property(SOURCE program_test.cpp PROPERTY COMPILE_OPTIONS
             "-DSAVED_BINARIES=\"${PROJECT_SOURCE_DIR}/tests/compiler/saved\"")
add_dependencies(api_test teracl_icd teracl)
add_subdirectory(builtins)

# TSan crashes when a child of fork starts a thread, unless the parent had done little. There that test runs apart.
if(TERACL_SANITIZE STREQUAL thread)
  set(all_but_fork --gtest_filter=-*Forks*)
endif()

# Starting the driver costs more than most tests do, so each device gets a few processes and not one for each test.
set(driver "OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/vendors" "XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache")
foreach(shard RANGE 1)
  set(environment ${driver} GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX=${shard})
  add_test(NAME api.cpu.${shard} COMMAND api_test ${all_but_fork})
  add_test(NAME api.gpu.${shard} COMMAND teracl vgpu --stats dispatches.${shard}.json -- $<TARGET_FILE:api_test>
           ${all_but_fork})
  set_tests_properties(api.cpu.${shard} PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment};TERACL_DEVICES=cpu")
  set_tests_properties(api.gpu.${shard} PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment};TERACL_DEVICES=gpu")
endforeach()

add_test(NAME api.both COMMAND teracl vgpu --chip cayman --chip cedar -- $<TARGET_FILE:api_test>
         --gtest_filter=BothDevices.*:Card.States*)
set_tests_properties(api.both PROPERTIES TIMEOUT 600 ENVIRONMENT "${driver};TERACL_DEVICES=" FAIL_REGULAR_EXPRESSION SKIPPED)

# Older processors get other instructions, some of which need aligned addresses. The rival is otherwise seldom reached.
foreach(unit sse2 avx2 rival)
  add_test(NAME api.cpu.${unit} COMMAND api_test --gtest_filter=Lane*:-*Four*)
  set_tests_properties(api.cpu.${unit} PROPERTIES TIMEOUT 600
                       ENVIRONMENT "${driver};TERACL_DEVICES=cpu;TERACL_DEBUG=verify,cpu-${unit}")
endforeach()

# The sanitizers have an operator new of their own, and cannot live under a limit on address space.
if(NOT TERACL_SANITIZE)
  teracl_test_program(out_of_memory_test SOURCES fixture.cpp out_of_memory_test.cpp
                      LINK "${TERACL_OPENCL_LOADER}" "${TERACL_SPIRV_TOOLS}")
  target_compile_definitions(out_of_memory_test PRIVATE CL_USE_DEPRECATED_OPENCL_1_0_APIS
                             CL_USE_DEPRECATED_OPENCL_1_1_APIS CL_USE_DEPRECATED_OPENCL_1_2_APIS)
  add_test(NAME memory.cpu COMMAND out_of_memory_test)
  add_test(NAME memory.gpu COMMAND teracl vgpu -- $<TARGET_FILE:out_of_memory_test>)
  add_executable(c_host_test c_host_test.cpp)
  set_target_properties(c_host_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
  target_link_libraries(c_host_test PRIVATE "${TERACL_OPENCL_LOADER}" -nostdlib++)
  add_test(NAME memory.c_host COMMAND c_host_test)
  set_tests_properties(memory.cpu memory.c_host PROPERTIES TIMEOUT 600 ENVIRONMENT "${driver};TERACL_DEVICES=cpu")
  set_tests_properties(memory.gpu PROPERTIES TIMEOUT 600 ENVIRONMENT "${driver};TERACL_DEVICES=gpu")
endif()

# What CI runs under TSan. The rest of this program adds little but kernels, which TSan cannot see into.
if(TERACL_SANITIZE STREQUAL thread)
  set(filter "--gtest_filter=Threads.*:Queues.*:BothDevices.*:Buffers.*:NewHost.*Exit*:HostProcess.*:HostMemory.ComesBack*-*Forks*")
  add_test(NAME threads.cpu COMMAND api_test "${filter}")
  add_test(NAME threads.gpu COMMAND teracl vgpu -- $<TARGET_FILE:api_test> "${filter}")
  add_test(NAME threads.cpu.fork COMMAND api_test --gtest_filter=*Forks*)
  add_test(NAME threads.gpu.fork COMMAND teracl vgpu -- $<TARGET_FILE:api_test> --gtest_filter=*Forks*)
  set_tests_properties(threads.cpu threads.cpu.fork PROPERTIES TIMEOUT 600 ENVIRONMENT "${driver};TERACL_DEVICES=cpu")
  set_tests_properties(threads.gpu threads.gpu.fork PROPERTIES TIMEOUT 600 ENVIRONMENT "${driver};TERACL_DEVICES=")
endif()
