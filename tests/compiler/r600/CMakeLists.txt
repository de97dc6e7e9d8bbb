add_subdirectory(isa)
add_subdirectory(legalize)
add_subdirectory(machine)

teracl_test(r600_backend_test SOURCES backend_test.cpp LINK teracl_r600)
