find_library(TERACL_MPFR mpfr REQUIRED)
target_sources(api_test PRIVATE conversion_test.cpp evaluate.cpp image_test.cpp integer_test.cpp math_test.cpp scalar.cpp
                                sub_group_test.cpp work_group_test.cpp)
target_link_libraries(api_test PRIVATE "${TERACL_MPFR}")
