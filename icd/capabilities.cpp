#include "icd/capabilities.h"

namespace teracl::icd {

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
  return {name_version("cl_khr_icd"),         name_version("cl_khr_create_command_queue"),
          name_version("cl_khr_device_uuid"), name_version("cl_khr_extended_versioning"),
          name_version("cl_khr_il_program"),  name_version("cl_khr_suggested_local_work_size")};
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
