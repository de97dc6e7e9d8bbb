add_executable(teracl-bench job.cpp latency.cpp main.cpp workloads/algebra.cpp workloads/grids.cpp workloads/integers.cpp
               workloads/samples.cpp workloads/simulation.cpp)
target_link_libraries(teracl-bench PRIVATE teracl_sample_support)
target_compile_options(teracl-bench PRIVATE -ffp-contract=off)

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cl ../samples/*.cl)
teracl_compile_kernels(teracl-bench ${kernels})
