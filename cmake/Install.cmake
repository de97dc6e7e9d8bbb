# What `cmake --install` puts where.

# Neither library is for linking against. The command finds both from its own place, so a prefix can be moved.
set(library_folder "${CMAKE_INSTALL_LIBDIR}/teracl")
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/teracl")
target_compile_definitions(teracl_installation PRIVATE TERACL_BIN_TO_LIB="${bin_to_lib}")
set(doc_folder "${CMAKE_INSTALL_DATAROOTDIR}/doc/teracl")

# The prefix may be chosen only when installing. The loader reads /etc, so that is where the system's prefixes put the
# .icd file. Every user must be able to load the driver, whatever the umask of the one who installs it.
install(CODE "set(library_folder [[${library_folder}]])" CODE [[
  set(prefix "${CMAKE_INSTALL_PREFIX}/")
  cmake_path(ABSOLUTE_PATH prefix NORMALIZE)
  if(prefix MATCHES "^/(usr/(local/)?)?$")
    set(vendors /etc/OpenCL/vendors)
  else()
    cmake_path(APPEND prefix etc/OpenCL/vendors OUTPUT_VARIABLE vendors)
    message(STATUS "Programs will find the driver with OCL_ICD_VENDORS=${vendors}")
  endif()
  cmake_path(ABSOLUTE_PATH library_folder BASE_DIRECTORY "${prefix}")
  set(icd_file "$ENV{DESTDIR}${vendors}/teracl.icd")
  message(STATUS "Installing: ${icd_file}")
  execute_process(COMMAND sh -c "umask 022 && mkdir -p \"$@\"" sh "$ENV{DESTDIR}${library_folder}"
                          "$ENV{DESTDIR}${vendors}" COMMAND_ERROR_IS_FATAL ANY)
  file(WRITE "${icd_file}" "${library_folder}/libteracl.so\n")
  file(CHMOD "${icd_file}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${vendors}/teracl.icd")
]])
install(TARGETS teracl teracl_icd teracl_vgpu LIBRARY DESTINATION "${library_folder}")
install(FILES "${PROJECT_BINARY_DIR}/tools/teracl.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${PROJECT_BINARY_DIR}/tools/teracl.bash" RENAME teracl
        DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/bash-completion/completions")
install(FILES README.md CHANGELOG.md NOTICE DESTINATION "${doc_folder}")
install(DIRECTORY docs DESTINATION "${doc_folder}")

# The terms of what NOTICE lists, from the packages that it was built from. Only a Debian system has them all.
# Debian's file for LLVM leaves out the parts whose terms stand at the top of their own headers.
cmake_path(GET TERACL_LIBCLC PARENT_PATH libclc_folder)
set(notices
    llvm-and-clang /usr/share/doc/llvm-${LLVM_VERSION_MAJOR}-dev/copyright
    llvm-xxhash.h "${LLVM_MAIN_INCLUDE_DIR}/llvm/Support/xxhash.h"
    llvm-unicode.h "${LLVM_MAIN_INCLUDE_DIR}/llvm/Support/ConvertUTF.h"
    libclc "${libclc_folder}/../../share/doc/libclc-22/copyright"
    spirv-tools /usr/share/doc/spirv-tools/copyright
    spirv-headers /usr/share/doc/spirv-headers/copyright
    opencl-headers /usr/share/doc/opencl-c-headers/copyright
    libdrm /usr/share/doc/libdrm-dev/copyright
    cli11 /usr/share/doc/libcli11-dev/copyright
    fmt /usr/share/doc/libfmt-dev/copyright
    Apache-2.0 /usr/share/common-licenses/Apache-2.0
    BSD-3-Clause /usr/share/common-licenses/BSD)
while(notices)
  list(POP_FRONT notices name path)
  if(EXISTS "${path}")
    install(FILES "${path}" RENAME ${name} DESTINATION "${doc_folder}/notices")
  else()
    install(CODE "message(WARNING [[${path} is missing. To pass this build on, add the terms of ${name} yourself.]])")
  endif()
endwhile()
