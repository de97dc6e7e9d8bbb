#include "compiler/features.h"

namespace teracl::compiler {

std::vector<std::string> language_extensions(const Features& features) {
  std::vector<std::string> names{"cl_khr_byte_addressable_store",        "cl_khr_global_int32_base_atomics",
                                 "cl_khr_global_int32_extended_atomics", "cl_khr_local_int32_base_atomics",
                                 "cl_khr_local_int32_extended_atomics",  "cl_khr_extended_bit_ops",
                                 "cl_khr_integer_dot_product",           "cl_amd_media_ops"};
  if (features.doubles) names.emplace_back("cl_khr_fp64");
  if (features.halves) names.emplace_back("cl_khr_fp16");
  if (features.int64_atomics) names.insert(names.end(), {"cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"});
  if (features.sub_group_size != 0) {
    names.insert(names.end(), {"cl_khr_subgroup_extended_types", "cl_khr_subgroup_rotate", "cl_khr_subgroup_shuffle",
                               "cl_khr_subgroup_shuffle_relative"});
  }
  if (features.images) names.insert(names.end(), {"cl_khr_3d_image_writes", "cl_khr_depth_images"});
  return names;
}

std::vector<std::string> language_features(const Features& features) {
  std::vector<std::string> names{"__opencl_c_int64",
                                 "__opencl_c_atomic_order_acq_rel",
                                 "__opencl_c_atomic_order_seq_cst",
                                 "__opencl_c_atomic_scope_device",
                                 "__opencl_c_work_group_collective_functions",
                                 "__opencl_c_integer_dot_product_input_4x8bit",
                                 "__opencl_c_integer_dot_product_input_4x8bit_packed"};
  if (features.host_atomics) names.emplace_back("__opencl_c_atomic_scope_all_devices");
  if (features.doubles) names.emplace_back("__opencl_c_fp64");
  if (features.images) {
    names.insert(names.end(), {"__opencl_c_images", "__opencl_c_3d_image_writes", "__opencl_c_read_write_images"});
  }
  if (features.sub_group_size != 0) names.emplace_back("__opencl_c_subgroups");
  if (features.generic_address_space) names.emplace_back("__opencl_c_generic_address_space");
  if (features.program_variables) names.emplace_back("__opencl_c_program_scope_global_variables");
  return names;
}

}  // namespace teracl::compiler
