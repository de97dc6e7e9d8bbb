file(GLOB workloads CONFIGURE_DEPENDS workloads/*.cpp)
add_executable(teracl-bench catalogue.cpp host_clock.cpp job.cpp latency.cpp main.cpp transfers.cpp ${workloads})
target_link_libraries(teracl-bench PRIVATE teracl_sample_support)
target_link_options(teracl-bench PRIVATE LINKER:--export-dynamic-symbol=ioctl)
target_compile_options(teracl-bench PRIVATE -ffp-contract=off)

file(GLOB_RECURSE kernels CONFIGURE_DEPENDS kernels/*.cl ../samples/*.cl)
teracl_compile_kernels(teracl-bench ${kernels})
