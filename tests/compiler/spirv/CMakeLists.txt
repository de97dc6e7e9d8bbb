# Each source as both producers make it, for both address widths, with and without optimisation.
# The second producer is looked up only when the tests are built, so the product configures without it.
function(produce_modules file standard prefix)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
  foreach(bits 32 64)
    string(REPLACE 32 "" spir_target spir${bits})
    foreach(level O0 O2)
      set(flags -cl-std=${standard} -${level} -Werror -c "${source}")
      if(level STREQUAL O0)
        list(APPEND flags -g)
      endif()
      set(stem ${bits}_${level})
      add_custom_command(
        OUTPUT ${prefix}clang_${stem}.spv ${prefix}translator_${stem}.spv
        BYPRODUCTS ${prefix}${stem}.bc
        COMMAND "${TERACL_CLANG}" --target=spirv${bits} ${flags} -o ${prefix}clang_${stem}.spv
        COMMAND clang-15 --target=${spir_target} -emit-llvm ${flags} -o ${prefix}${stem}.bc
        COMMAND llvm-spirv-15 ${prefix}${stem}.bc -o ${prefix}translator_${stem}.spv
        DEPENDS "${source}" COMMENT "Compiling ${file} to ${bits}-bit SPIR-V at -${level}" VERBATIM)
      list(APPEND modules ${prefix}clang_${stem}.spv ${prefix}translator_${stem}.spv)
    endforeach()
  endforeach()
  set(modules ${modules} PARENT_SCOPE)
endfunction()

set(modules "")
produce_modules(language.cl CL1.2 "")
produce_modules(classes.clcpp CLC++ classes_)
add_custom_target(teracl_spirv_test_modules DEPENDS ${modules})

teracl_library(teracl_spirv_test_support SOURCES modules.cpp LINK teracl_spirv_binary)
target_compile_definitions(teracl_spirv_test_support PRIVATE TERACL_TEST_MODULES="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(teracl_spirv_test_support teracl_spirv_test_modules)

teracl_test(spirv_test LLVM SOURCES bad_input_test.cpp reader_test.cpp text_test.cpp
            LINK teracl_spirv teracl_spirv_test_support)
