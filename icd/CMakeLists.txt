add_library(teracl_icd SHARED api.cpp buffer.cpp capabilities.cpp context.cpp device.cpp device_info.cpp dispatch.cpp
            enqueue.cpp event.cpp image.cpp image_transfer.cpp kernel.cpp launch.cpp memory.cpp platform.cpp program.cpp
            queue.cpp sampler.cpp shared_memory.cpp spirv_queries.cpp)
teracl_use_kind(teracl_icd plain)
target_link_libraries(teracl_icd PRIVATE teracl_runtime)
target_compile_definitions(teracl_icd PRIVATE TERACL_VERSION="${PROJECT_VERSION}" CL_USE_DEPRECATED_OPENCL_1_0_APIS
  CL_USE_DEPRECATED_OPENCL_1_1_APIS CL_USE_DEPRECATED_OPENCL_1_2_APIS CL_USE_DEPRECATED_OPENCL_2_0_APIS
  CL_USE_DEPRECATED_OPENCL_2_2_APIS)
# The loader has functions of the same names, so ours bind within the library. It is never unloaded, since its threads
# outlive dlclose. The build id is its version, and packed relocations make it load faster.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(teracl_icd PRIVATE "LINKER:--version-script=${exports}" LINKER:-Bsymbolic LINKER:-z,nodelete
                    LINKER:-z,defs LINKER:--build-id=sha1 LINKER:-z,pack-relative-relocs LINKER:--strip-debug
                    LINKER:--wrap=__cxa_atexit)
set_target_properties(teracl_icd PROPERTIES OUTPUT_NAME teracl LINK_DEPENDS "${exports}" NO_SONAME ON)
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/vendors/teracl.icd" CONTENT "$<TARGET_FILE:teracl_icd>\n")
