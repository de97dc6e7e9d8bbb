#pragma once

#include <vector>

#include "runtime/context.h"

namespace teracl::runtime {

class Sampler : public Object<Sampler, _cl_sampler, HandleKind::Sampler> {
 public:
  struct Settings {
    cl_bool normalized = CL_TRUE;
    cl_addressing_mode addressing = CL_ADDRESS_CLAMP;
    cl_filter_mode filter = CL_FILTER_NEAREST;
    std::vector<cl_sampler_properties> properties{};
  };

  Sampler(Context& context, Settings settings) : context_(&context), settings_(std::move(settings)) {}

  [[nodiscard]] Context& context() const { return *context_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }

 private:
  Ref<Context> context_;
  Settings settings_;
};

}  // namespace teracl::runtime
