#include "icd/capabilities.h"

using namespace teracl::icd;

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  return guard([&] {
    require(platforms != nullptr ? capacity != 0 : count != nullptr, CL_INVALID_VALUE,
            "there is no room for an answer");
    set_if_wanted(platforms, &Platform::instance());
    set_if_wanted(count, 1);
  });
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info query, size_t capacity, void* place, size_t* size) {
  return guard([&] {
    check_platform(platform);
    const Answer answer{capacity, place, size};
    switch (query) {
      case CL_PLATFORM_PROFILE: return answer.text("FULL_PROFILE");
      case CL_PLATFORM_VERSION: return answer.text("OpenCL 3.0 TeraCL " TERACL_VERSION);
      case CL_PLATFORM_NUMERIC_VERSION: return answer.value<cl_version>(CL_MAKE_VERSION(3, 0, 0));
      case CL_PLATFORM_NAME:
      case CL_PLATFORM_VENDOR: return answer.text("TeraCL");
      case CL_PLATFORM_EXTENSIONS: return answer.text(joined_names(platform_extensions()));
      case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return answer.list(platform_extensions());
      case CL_PLATFORM_HOST_TIMER_RESOLUTION: return answer.value<cl_ulong>(1);
      case CL_PLATFORM_ICD_SUFFIX_KHR: return answer.text("TERACL");
      default: Answer::unknown(query);
    }
  });
}

cl_int clUnloadPlatformCompiler(cl_platform_id platform) {
  return guard([&] {
    if (platform != &Platform::instance()) fail_handle(HandleKind::Platform, CL_SUCCESS);
  });
}

cl_int clUnloadCompiler() { return CL_SUCCESS; }
