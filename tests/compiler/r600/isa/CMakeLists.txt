# LLVM's own r600 back end is the independent source of machine code, here and for the virtual card's shader core.
teracl_library(teracl_r600_llvm_peer SOURCES llvm_peer.cpp LINK teracl_r600_isa)
set_source_files_properties(llvm_peer.cpp PROPERTIES COMPILE_DEFINITIONS "TERACL_LLVM_TOOLS=\"${LLVM_TOOLS_BINARY_DIR}\""
                            SKIP_PRECOMPILE_HEADERS ON)

teracl_test(r600_isa_test SOURCES chip_test.cpp encoding_test.cpp rules_test.cpp validate_test.cpp
            LINK teracl_r600_isa teracl_r600_llvm_peer)
