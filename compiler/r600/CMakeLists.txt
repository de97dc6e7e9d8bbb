add_subdirectory(isa)
add_subdirectory(legalize)
add_subdirectory(machine)
