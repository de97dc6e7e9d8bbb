#include "runtime/sampler.h"

#include "icd/capabilities.h"

using namespace teracl::icd;

namespace {

cl_sampler create_sampler(Context& context, Sampler::Settings settings) {
  checked_image_device(context);
  require(settings.normalized <= CL_TRUE && settings.addressing >= CL_ADDRESS_NONE &&
              settings.addressing <= CL_ADDRESS_MIRRORED_REPEAT &&
              (settings.filter == CL_FILTER_NEAREST || settings.filter == CL_FILTER_LINEAR),
          CL_INVALID_VALUE, "a setting of the sampler is unknown");
  return make<Sampler>(context, std::move(settings)).give_to_host();
}

}  // namespace

cl_sampler clCreateSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing, cl_filter_mode filter,
                           cl_int* code) {
  return guard(code, [&] { return create_sampler(checked<Context>(context), {normalized, addressing, filter}); });
}

cl_sampler clCreateSamplerWithProperties(cl_context handle, const cl_sampler_properties* properties, cl_int* code) {
  return guard(code, [&] {
    auto& context = checked<Context>(handle);
    Sampler::Settings settings;
    settings.properties =
        read_properties(properties, CL_INVALID_VALUE, [&](cl_sampler_properties name, cl_sampler_properties value) {
          switch (name) {
            case CL_SAMPLER_NORMALIZED_COORDS: settings.normalized = value; break;
            case CL_SAMPLER_ADDRESSING_MODE: settings.addressing = value; break;
            case CL_SAMPLER_FILTER_MODE: settings.filter = value; break;
            default: return false;
          }
          return value <= UINT32_MAX;
        });
    return create_sampler(context, std::move(settings));
  });
}

cl_int clRetainSampler(cl_sampler sampler) { return retain<Sampler>(sampler); }
cl_int clReleaseSampler(cl_sampler sampler) { return release<Sampler>(sampler); }

cl_int clGetSamplerInfo(cl_sampler handle, cl_sampler_info query, size_t capacity, void* place, size_t* size) {
  return guard([&] {
    const auto& sampler = checked<Sampler>(handle);
    const Answer answer{capacity, place, size};
    switch (query) {
      case CL_SAMPLER_REFERENCE_COUNT: return answer.value<cl_uint>(sampler.host_references());
      case CL_SAMPLER_CONTEXT: return answer.value<cl_context>(&sampler.context());
      case CL_SAMPLER_NORMALIZED_COORDS: return answer.value<cl_bool>(sampler.settings().normalized);
      case CL_SAMPLER_ADDRESSING_MODE: return answer.value<cl_addressing_mode>(sampler.settings().addressing);
      case CL_SAMPLER_FILTER_MODE: return answer.value<cl_filter_mode>(sampler.settings().filter);
      case CL_SAMPLER_PROPERTIES: return answer.list(sampler.settings().properties);
      default: Answer::unknown(query);
    }
  });
}
