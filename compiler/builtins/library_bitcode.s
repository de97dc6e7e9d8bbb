# The bitcode that library/ is built into, for library.cpp.
  .section .rodata.teracl_library, "a"
  .globl teracl_library_begin, teracl_library_end
  .hidden teracl_library_begin, teracl_library_end
  .balign 8
teracl_library_begin:
  .incbin "library.bc"
teracl_library_end:

  .section .note.GNU-stack, "", @progbits
