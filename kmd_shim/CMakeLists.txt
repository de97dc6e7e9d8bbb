add_subdirectory(drm)
add_subdirectory(virtual)
