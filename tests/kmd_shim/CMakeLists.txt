add_subdirectory(virtual)
