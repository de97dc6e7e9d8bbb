find_package(PNG REQUIRED)

# teracl_compile_kernels(TARGET SOURCE...): leaves NAME.32.spv and NAME.64.spv beside the program TARGET for each
# OpenCL C file NAME.cl, and a copy of the file.
function(teracl_compile_kernels target)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM name)
    add_custom_command(
      OUTPUT ${name}.32.spv ${name}.64.spv ${name}.cl.txt
      COMMAND "${TERACL_CLANG}" --target=spirv32 -cl-std=CL1.2 -O2 -Werror -c "${source}" -o ${name}.32.spv
      COMMAND "${TERACL_CLANG}" --target=spirv64 -cl-std=CL1.2 -O2 -Werror -c "${source}" -o ${name}.64.spv
      COMMAND "${CMAKE_COMMAND}" -E copy "${source}" ${name}.cl.txt
      DEPENDS "${source}" COMMENT "Compiling ${name}.cl to SPIR-V" VERBATIM)
    target_sources(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${name}.64.spv")
  endforeach()
endfunction()

add_library(teracl_sample_support STATIC opencl.cpp reference.cpp sample.cpp)
target_link_libraries(teracl_sample_support PUBLIC "${TERACL_OPENCL_LOADER}")
target_compile_options(teracl_sample_support PRIVATE -ffp-contract=off)

add_custom_target(samples)
foreach(sample vector_add matrix_multiply reduction mandelbrot)
  add_executable(${sample} ${sample}.cpp)
  target_link_libraries(${sample} PRIVATE teracl_sample_support)
  teracl_compile_kernels(${sample} ${sample}.cl)
  add_dependencies(samples ${sample})
endforeach()
target_link_libraries(mandelbrot PRIVATE PNG::PNG)

add_executable(run_kernel run_kernel.cpp)
target_link_libraries(run_kernel PRIVATE teracl_sample_support)
set_target_properties(run_kernel PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(samples run_kernel)

pkg_check_modules(STARPU_MPI QUIET IMPORTED_TARGET starpumpi-1.3 ompi-c)
if(STARPU_MPI_FOUND)
  add_executable(starpu_mpi EXCLUDE_FROM_ALL starpu_mpi.cpp)
  target_link_libraries(starpu_mpi PRIVATE teracl_sample_support PkgConfig::STARPU_MPI)
  target_compile_definitions(starpu_mpi PRIVATE OMPI_SKIP_MPICXX)
  set_target_properties(starpu_mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  add_dependencies(starpu_mpi mandelbrot)
endif()
