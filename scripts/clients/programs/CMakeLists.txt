# Only `./dev outside clients` builds these, after it has installed their libraries.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_library(kernel_times MODULE kernel_times.cpp)
target_compile_options(kernel_times PRIVATE -fvisibility=default)

function(teracl_client name header)
  find_path(TERACL_HEADERS_OF_${name} ${header})
  if(TERACL_HEADERS_OF_${name})
    add_executable(${name} ${name}.cpp)
    target_include_directories(${name} SYSTEM PRIVATE "${TERACL_HEADERS_OF_${name}}")
    target_link_libraries(${name} PRIVATE "${TERACL_OPENCL_LOADER}")
    # Neither library compiles as C++20.
    set_target_properties(${name} PROPERTIES CXX_STANDARD 17)
    target_compile_options(${name} PRIVATE -O1)
  endif()
endfunction()

teracl_client(boost_compute boost/compute.hpp)
teracl_client(viennacl viennacl/vector.hpp)
