add_executable(random_kernels expressions.cpp main.cpp program.cpp statements.cpp)
set_target_properties(random_kernels PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
target_link_libraries(random_kernels PRIVATE teracl_sample_support)
teracl_use_kind(random_kernels plain)
add_dependencies(random_kernels teracl_icd teracl)

# teracl_random_test(NAME DEVICE DEBUG_WORDS COMMAND...). Each test has its own seeds, and checks the IR as it goes.
function(teracl_random_test name device words)
  add_test(NAME random.${name} COMMAND ${ARGN})
  set_tests_properties(random.${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
    "OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/vendors;TERACL_DEVICES=${device};TERACL_DEBUG=errors,verify,${words}")
endfunction()

set(run $<TARGET_FILE:random_kernels>)
teracl_random_test(cpu cpu "" ${run} --first 0 --count 60)
teracl_random_test(cpu.avx2 cpu cpu-avx2 ${run} --first 1000 --count 30)
teracl_random_test(cpu.sse2 cpu cpu-sse2 ${run} --first 2000 --count 20)
teracl_random_test(cpu.rival cpu cpu-rival ${run} --first 2500 --count 20)
teracl_random_test(cpu.reference cpu cpu-reference ${run} --first 3000 --count 20)
teracl_random_test(cayman gpu "" teracl vgpu -- ${run} --first 0 --count 130)
teracl_random_test(cypress gpu "" teracl vgpu --chip cypress -- ${run} --first 5000 --count 60)
teracl_random_test(cayman.merged gpu r600-always-merge teracl vgpu -- ${run} --first 6000 --count 40)
# A nest of more loops than a small vector holds.
teracl_random_test(deep_nest gpu "" teracl vgpu -- ${run} --first 4000001407 --count 1)
# Compares the high halves of two products, in eight lanes.
teracl_random_test(high_halves cpu "" ${run} --first 1000000471 --count 1)

# Each device gets modules of both address widths. The producer has no use for the card, and crashes on a sanitized one.
foreach(target spir spir64)
  set(compile "clang-15 --target=${target} -cl-std=CL1.2 -c -O0 -emit-llvm k.cl")
  set(from_spirv ${run} --count 10 --spirv "unset LD_PRELOAD && ${compile} && llvm-spirv-15 k.bc -o k.spv")
  teracl_random_test(cpu.${target} cpu "" ${from_spirv} --first 4000)
  teracl_random_test(cayman.${target} gpu "" teracl vgpu -- ${from_spirv} --first 6000)
  teracl_random_test(cypress.${target} gpu "" teracl vgpu --chip cypress -- ${from_spirv} --first 7000)
endforeach()
