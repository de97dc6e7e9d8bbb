# Builds library.bc: our OpenCL C, and the scalar functions that we take from libclc.

# Debian's libclc-22 conflicts with the libclc that Mesa needs, so if it is not installed it is only unpacked.
set(unpacked "${PROJECT_BINARY_DIR}/libclc")
find_file(TERACL_LIBCLC nvptx64--.bc PATHS "${unpacked}/usr/lib/clc" NO_DEFAULT_PATH DOC "libclc 22's nvptx64--.bc")
if(NOT TERACL_LIBCLC AND EXISTS /usr/share/doc/libclc-22)
  find_file(TERACL_LIBCLC nvptx64--.bc PATHS /usr/lib/clc NO_DEFAULT_PATH)
endif()
if(NOT TERACL_LIBCLC)
  message(STATUS "Downloading the libclc-22 package into ${unpacked}; set TERACL_LIBCLC to use another copy")
  file(MAKE_DIRECTORY "${unpacked}")
  execute_process(COMMAND sh -c "apt-get download libclc-22 && dpkg -x libclc-22_*.deb . && rm libclc-22_*.deb"
                  WORKING_DIRECTORY "${unpacked}" OUTPUT_QUIET)
  find_file(TERACL_LIBCLC nvptx64--.bc PATHS "${unpacked}/usr/lib/clc" NO_DEFAULT_PATH REQUIRED)
endif()

set(parts libclc.ll)
add_custom_command(
  OUTPUT libclc.ll
  COMMAND "${CMAKE_COMMAND}" "-DTOOLS=${LLVM_TOOLS_BINARY_DIR}" "-DINPUT=${TERACL_LIBCLC}" -DOUTPUT=libclc.ll
          -P "${CMAKE_CURRENT_SOURCE_DIR}/ExtractLibclc.cmake"
  DEPENDS ExtractLibclc.cmake "${TERACL_LIBCLC}" VERBATIM)

# The remaining arguments are macros. Optimisation waits until the parts are linked, and must hold whether or not the
# device flushes float denormals.
function(teracl_library_part source)
  string(MAKE_C_IDENTIFIER "${source} ${ARGN}" part)
  list(TRANSFORM ARGN PREPEND -D)
  add_custom_command(
    OUTPUT ${part}.ll
    COMMAND "${TERACL_CLANG}" --target=spir64 -cl-std=CL1.2 -Wall -Werror -O2 -Xclang -disable-llvm-passes -fwrapv
            -fno-strict-aliasing -cl-fp32-correctly-rounded-divide-sqrt -Xclang -disable-lifetime-markers
            -Xclang -fdenormal-fp-math-f32=dynamic
            -cl-no-stdinc -include opencl-c-base.h ${ARGN} -S -emit-llvm "${CMAKE_CURRENT_SOURCE_DIR}/${source}"
            -o ${part}.ll
    DEPENDS ${source} constants.h image_descriptor.h library.h real.h VERBATIM)
  set(parts ${parts} ${part}.ll PARENT_SCOPE)
endfunction()

foreach(source conversion.cl fma.cl image.cl integer.cl)
  teracl_library_part(${source})
endforeach()
foreach(bits 32 64)
  teracl_library_part(group.cl REAL_BITS=${bits})
  teracl_library_part(group.cl REAL_BITS=${bits} INTEGER)
  foreach(source exact.cl exponential.cl geometric.cl inverse_trigonometric.cl power.cl remainder.cl
                 trigonometric.cl)
    teracl_library_part(${source} REAL_BITS=${bits})
  endforeach()
  foreach(source power.cl remainder.cl trigonometric.cl)
    teracl_library_part(${source} REAL_BITS=${bits} UNFUSED)
  endforeach()
endforeach()

add_custom_command(
  OUTPUT library.bc
  COMMAND "${CMAKE_COMMAND}" "-DTOOLS=${LLVM_TOOLS_BINARY_DIR}" "-DPARTS=${parts}" -DOUTPUT=library.bc
          -P "${CMAKE_CURRENT_SOURCE_DIR}/LinkLibrary.cmake"
  DEPENDS LinkLibrary.cmake ${parts} VERBATIM)
add_custom_target(teracl_builtin_library DEPENDS library.bc)
