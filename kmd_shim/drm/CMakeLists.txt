teracl_library(teracl_drm SOURCES buffer_object.cpp card.cpp submission.cpp LINK teracl_r600_isa PkgConfig::libdrm)
