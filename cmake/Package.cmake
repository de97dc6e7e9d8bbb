# The Debian package that CPack makes of what Install.cmake installs.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME teracl)
set(CPACK_PACKAGE_CONTACT "The TeraCL project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "OpenCL 3.0 driver for TeraScale Radeons and the CPU")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION [[
Runs OpenCL C and SPIR-V on Radeon HD 5000 and 6000 cards and on the CPU.
It comes with the teracl command, which finds faults in kernels, and with a
virtual card.]])
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_PROVIDES opencl-icd)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ocl-icd-libopencl1 | libopencl1")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "clinfo, gdb")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
# So that the .icd file goes to the package's /etc, and names the library by its final path.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
# gdb finds a kernel's code through two hidden symbols of the driver.
set(CPACK_STRIP_FILES OFF)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
