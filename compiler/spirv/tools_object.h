#pragma once

#include <spirv-tools/libspirv.h>

#include <memory>

// Owners of SPIRV-Tools' C objects.
namespace teracl::compiler::spirv {

struct ToolsDeleter {
  void operator()(spv_context object) const { spvContextDestroy(object); }
  void operator()(spv_diagnostic object) const { spvDiagnosticDestroy(object); }
  void operator()(spv_binary object) const { spvBinaryDestroy(object); }
  void operator()(spv_validator_options object) const { spvValidatorOptionsDestroy(object); }
};

template <typename T>
using ToolsObject = std::unique_ptr<T, ToolsDeleter>;

}  // namespace teracl::compiler::spirv
