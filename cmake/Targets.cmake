# The two kinds of target that the folders declare, and the flags that all code shares.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

add_compile_options(-fPIC -fvisibility=hidden -ffunction-sections -fdata-sections -Wall -Wextra -Werror
                    "SHELL:$<$<CXX_COMPILER_ID:Clang>:-Xclang -fno-pch-timestamp>")
add_compile_definitions(CL_TARGET_OPENCL_VERSION=300)
add_link_options("-B${LLVM_TOOLS_BINARY_DIR}" -fuse-ld=lld LINKER:--gc-sections LINKER:--as-needed)
include_directories("${PROJECT_SOURCE_DIR}")

set(standard_headers <algorithm> <array> <atomic> <chrono> <functional> <map> <memory> <mutex> <optional> <span>
    <string> <string_view> <unordered_map> <variant> <vector> <fmt/format.h>)
set(llvm_headers <llvm/IR/Dominators.h> <llvm/IR/IRBuilder.h> <llvm/IR/InstIterator.h> <llvm/IR/IntrinsicInst.h>
    <llvm/IR/Module.h> <llvm/IR/PassManager.h> <llvm/Analysis/LoopInfo.h>)
set(test_headers <gtest/gtest.h> <gmock/gmock.h> <random>)

# Gives a target the flags of its kind: plain, llvm, test or llvm_test. A precompiled header needs the same flags.
function(teracl_apply_kind target kind)
  target_link_libraries(${target} PRIVATE fmt::fmt)
  if(kind MATCHES "llvm")
    target_include_directories(${target} SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
  endif()
  if(kind MATCHES "test")
    target_compile_options(${target} PRIVATE -O0)
  endif()
endfunction()

function(teracl_precompile kind)
  set(empty_source "${PROJECT_BINARY_DIR}/generated/empty.cpp")
  file(CONFIGURE OUTPUT "${empty_source}" CONTENT "")
  add_library(teracl_pch_${kind} OBJECT EXCLUDE_FROM_ALL "${empty_source}")
  teracl_apply_kind(teracl_pch_${kind} ${kind})
  target_precompile_headers(teracl_pch_${kind} PRIVATE ${standard_headers} ${ARGN})
endfunction()

teracl_precompile(plain)
teracl_precompile(llvm ${llvm_headers})
if(BUILD_TESTING)
  find_package(GTest REQUIRED)
  include(GoogleTest)
  # Its headers work out GTEST_HAS_PTHREAD themselves, and a second definition clashes with the precompiled one.
  set_property(TARGET GTest::gtest GTest::gtest_main GTest::gmock PROPERTY INTERFACE_COMPILE_OPTIONS "")
  teracl_precompile(test ${test_headers})
  teracl_precompile(llvm_test ${llvm_headers} ${test_headers})
endif()

function(teracl_use_kind target kind)
  teracl_apply_kind(${target} ${kind})
  target_precompile_headers(${target} REUSE_FROM teracl_pch_${kind})
  if(kind MATCHES "llvm")
    target_link_libraries(${target} PRIVATE teracl_llvm)
  endif()
endfunction()

# teracl_library(NAME [LLVM] SOURCES ... [LINK ...]): a static library. Only with LLVM can it include LLVM's headers.
function(teracl_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "LLVM" "" "SOURCES;LINK")
  add_library(${name} STATIC ${arg_SOURCES})
  target_link_libraries(${name} PUBLIC ${arg_LINK})
  if(arg_LLVM)
    teracl_use_kind(${name} llvm)
  else()
    teracl_use_kind(${name} plain)
  endif()
endfunction()

# teracl_test_program(NAME [LLVM] SOURCES ... [LINK ...]): a GoogleTest program that the caller registers with CTest.
function(teracl_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "LLVM" "" "SOURCES;LINK")
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
  target_link_libraries(${name} PRIVATE ${arg_LINK} GTest::gmock GTest::gtest_main)
  if(arg_LLVM)
    teracl_use_kind(${name} llvm_test)
  else()
    teracl_use_kind(${name} test)
  endif()
endfunction()

# teracl_test(...): the same, with each of its tests registered.
function(teracl_test name)
  teracl_test_program(${name} ${ARGN})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
endfunction()
