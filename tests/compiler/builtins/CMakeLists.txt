teracl_test(builtins_test LLVM SOURCES lower_builtins_test.cpp printf_buffer_test.cpp LINK teracl_builtins)
