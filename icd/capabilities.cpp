#include "icd/capabilities.h"

namespace teracl::icd {

const DeviceInfo* image_device(const Context& context) {
  for (const ContextDevice* device : context.devices()) {
    if (device->info().features.images) return &device->info();
  }
  return nullptr;
}

const DeviceInfo& checked_image_device(const Context& context) {
  const DeviceInfo* device = image_device(context);
  require(device != nullptr, CL_INVALID_OPERATION, "no device of the context has images");
  return *device;
}

cl_name_version name_version(std::string_view name, cl_version version) {
  cl_name_version result{.version = version, .name = {}};
  name.copy(result.name, sizeof result.name - 1);
  return result;
}

std::string joined_names(std::span<const cl_name_version> items) {
  std::string text;
  for (const cl_name_version& item : items) text.append(text.empty() ? "" : " ").append(item.name);
  return text;
}

std::vector<cl_name_version> platform_extensions() {
  std::vector<cl_name_version> extensions;
  for (const char* name :
       {"cl_khr_icd", "cl_khr_create_command_queue", "cl_khr_device_uuid", "cl_khr_extended_versioning",
        "cl_khr_il_program", "cl_khr_expect_assume", "cl_khr_spirv_queries", "cl_khr_spirv_linkonce_odr",
        "cl_khr_spirv_no_integer_wrap_decoration", "cl_khr_suggested_local_work_size"}) {
    extensions.push_back(name_version(name));
  }
  return extensions;
}

std::vector<cl_name_version> device_extensions(const DeviceInfo& device) {
  std::vector<cl_name_version> extensions = platform_extensions();
  for (const std::string& name : compiler::language_extensions(device.features))
    extensions.push_back(name_version(name, CL_MAKE_VERSION(name == "cl_khr_integer_dot_product" ? 2 : 1, 0, 0)));
  if (device.features.images) extensions.push_back(name_version("cl_khr_image2d_from_buffer"));
  if (device.pci_address) extensions.push_back(name_version("cl_khr_pci_bus_info"));
  return extensions;
}

}  // namespace teracl::icd
