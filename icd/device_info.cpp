#include <algorithm>

#include "compiler/build_id.h"
#include "compiler/builtins/printf_buffer.h"
#include "icd/capabilities.h"
#include "icd/spirv_queries.h"

namespace teracl::icd {
namespace {

constexpr unsigned kNewestSpirvMinor = 6;
// OpenCL 1.x requires the directed modes of doubles. A kernel can ask for them only in conversions.
constexpr cl_device_fp_config kDoubleConfig =
    CL_FP_FMA | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_INF_NAN | CL_FP_DENORM;

std::vector<cl_name_version> spirv_versions() {
  std::vector<cl_name_version> versions;
  for (unsigned minor = 0; minor <= kNewestSpirvMinor; ++minor) {
    versions.push_back(name_version("SPIR-V", CL_MAKE_VERSION(1, minor, 0)));
  }
  return versions;
}

std::string spirv_version_names() {
  std::string names = "SPIR-V_1.0";
  for (unsigned minor = 1; minor <= kNewestSpirvMinor; ++minor) names += fmt::format(" SPIR-V_1.{}", minor);
  return names;
}

std::vector<cl_name_version> language_features(const DeviceInfo& device) {
  std::vector<cl_name_version> features;
  for (const std::string& name : compiler::language_features(device.features)) {
    features.push_back(name_version(name, CL_MAKE_VERSION(3, 0, 0)));
  }
  return features;
}

bool has_feature(const DeviceInfo& device, std::string_view name) {
  return std::ranges::count(compiler::language_features(device.features), name) != 0;
}

cl_device_atomic_capabilities atomic_capabilities(const DeviceInfo& device) {
  cl_device_atomic_capabilities capabilities = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
  for (const auto& [feature, bit] : {std::pair{"__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL},
                                     {"__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST},
                                     {"__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE},
                                     {"__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES}}) {
    if (has_feature(device, feature)) capabilities |= bit;
  }
  return capabilities;
}

// The same in every process and release: the vendor, the device's place among its kind, and the start of its name.
std::array<cl_uchar, CL_UUID_SIZE_KHR> device_uuid(const PlatformDevice& device) {
  std::array<cl_uchar, CL_UUID_SIZE_KHR> uuid{};
  fmt::format_to_n(uuid.begin(), uuid.size(), "{:04x}{:02x}{}", device.info().vendor_id, device.index(),
                   device.info().name);
  return uuid;
}

// Each of these returns false for a query that is not its own.

bool answer_identity(PlatformDevice& device, cl_device_info query, const Answer& answer) {
  const DeviceInfo& info = device.info();
  switch (query) {
    case CL_DEVICE_TYPE: answer.value<cl_device_type>(info.type); break;
    case CL_DEVICE_NAME: answer.text(info.name); break;
    case CL_DEVICE_VENDOR: answer.text(info.vendor); break;
    case CL_DEVICE_VENDOR_ID: answer.value<cl_uint>(info.vendor_id); break;
    case CL_DEVICE_PLATFORM: answer.value<cl_platform_id>(&Platform::instance()); break;
    case CL_DEVICE_PROFILE: answer.text("FULL_PROFILE"); break;
    case CL_DEVICE_VERSION: answer.text("OpenCL 3.0 TeraCL"); break;
    case CL_DEVICE_NUMERIC_VERSION: answer.value<cl_version>(CL_MAKE_VERSION(3, 0, 0)); break;
    case CL_DRIVER_VERSION: answer.text(TERACL_VERSION "+" + compiler::build_id().substr(0, 12)); break;
    // The standard's form for none.
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: answer.text("v0000-01-01-00"); break;
    case CL_DEVICE_EXTENSIONS: answer.text(joined_names(device_extensions(info))); break;
    case CL_DEVICE_EXTENSIONS_WITH_VERSION: answer.list(device_extensions(info)); break;
    case CL_DEVICE_UUID_KHR: answer.list(device_uuid(device)); break;
    case CL_DRIVER_UUID_KHR: answer.list(compiler::build_id().substr(0, CL_UUID_SIZE_KHR)); break;
    case CL_DEVICE_PCI_BUS_INFO_KHR:
      if (!info.pci_address) return false;
      answer.list(*info.pci_address);
      break;
    case CL_DEVICE_LUID_VALID_KHR: answer.value<cl_bool>(CL_FALSE); break;
    case CL_DEVICE_LUID_KHR: answer.list(std::array<cl_uchar, CL_LUID_SIZE_KHR>{}); break;
    case CL_DEVICE_NODE_MASK_KHR: answer.value<cl_uint>(0); break;
    case CL_DEVICE_REFERENCE_COUNT:
      answer.value<cl_uint>(device.parent() != nullptr ? device.host_references() : 1);
      break;
    case CL_DEVICE_PARENT_DEVICE: answer.value<cl_device_id>(device.parent()); break;
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
      answer.value<cl_uint>(device.can_be_partitioned() ? info.compute_units : 0);
      break;
    case CL_DEVICE_PARTITION_PROPERTIES:
      using Properties = std::vector<cl_device_partition_property>;
      answer.list(device.can_be_partitioned() ? Properties{CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS}
                                              : Properties{0});
      break;
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN: answer.value<cl_device_affinity_domain>(0); break;
    case CL_DEVICE_PARTITION_TYPE: answer.list(device.partition()); break;
    default: return false;
  }
  return true;
}

bool answer_language(const DeviceInfo& info, cl_device_info query, const Answer& answer) {
  const compiler::Features& features = info.features;
  switch (query) {
    case CL_DEVICE_OPENCL_C_VERSION: answer.text("OpenCL C 1.2 TeraCL"); break;
    case CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR: answer.value<cl_version>(CL_MAKE_VERSION(1, 2, 0)); break;
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
      answer.list(std::array{
          name_version("OpenCL C", CL_MAKE_VERSION(1, 0, 0)), name_version("OpenCL C", CL_MAKE_VERSION(1, 1, 0)),
          name_version("OpenCL C", CL_MAKE_VERSION(1, 2, 0)), name_version("OpenCL C", CL_MAKE_VERSION(3, 0, 0))});
      break;
    case CL_DEVICE_OPENCL_C_FEATURES: answer.list(language_features(info)); break;
    case CL_DEVICE_IL_VERSION: answer.text(spirv_version_names()); break;
    case CL_DEVICE_ILS_WITH_VERSION: answer.list(spirv_versions()); break;
    case CL_DEVICE_BUILT_IN_KERNELS: answer.text(""); break;
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: answer.bytes(nullptr, 0); break;
    case CL_DEVICE_ADDRESS_BITS: answer.value<cl_uint>(features.address_bits); break;
    case CL_DEVICE_SINGLE_FP_CONFIG: answer.value<cl_device_fp_config>(info.float_config); break;
    case CL_DEVICE_DOUBLE_FP_CONFIG: answer.value<cl_device_fp_config>(features.doubles ? kDoubleConfig : 0); break;
    case CL_DEVICE_HALF_FP_CONFIG:
      answer.value<cl_device_fp_config>(features.halves ? CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN | CL_FP_DENORM : 0);
      break;
    // Items already fill the lanes, so wider types only make a kernel slower to compile. hashcat goes by the native
    // width.
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: answer.value<cl_uint>(1); break;
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE: answer.value<cl_uint>(features.doubles ? 1 : 0); break;
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF: answer.value<cl_uint>(features.halves ? 1 : 0); break;
    case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT: answer.value<cl_bool>(features.generic_address_space); break;
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
      answer.value<cl_bool>(has_feature(info, "__opencl_c_work_group_collective_functions"));
      break;
    case CL_DEVICE_MAX_NUM_SUB_GROUPS:
      answer.value<cl_uint>(features.sub_group_size != 0 ? info.max_group_size / features.sub_group_size : 0);
      break;
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
      answer.value<size_t>(features.program_variables ? std::size_t{1} << 20 : 0);
      break;
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES:
      answer.value<cl_device_atomic_capabilities>(atomic_capabilities(info));
      break;
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
      answer.value<cl_device_atomic_capabilities>(atomic_capabilities(info) | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
                                                  CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM);
      break;
    case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR:
      answer.value<cl_bitfield>(CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR |
                                CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR);
      break;
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR:
      answer.value<cl_device_integer_dot_product_acceleration_properties_khr>({});
      break;
    case CL_DEVICE_PRINTF_BUFFER_SIZE: answer.value<size_t>(compiler::kPrintfRecordBytes); break;
    default: return false;
  }
  return true;
}

bool answer_images(const DeviceInfo& info, cl_device_info query, const Answer& answer) {
  const std::size_t present = info.features.images ? 1 : 0;
  switch (query) {
    case CL_DEVICE_IMAGE_SUPPORT: answer.value<cl_bool>(present); break;
    case CL_DEVICE_MAX_READ_IMAGE_ARGS: answer.value<cl_uint>(present * 128); break;
    case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
    case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS: answer.value<cl_uint>(present * 64); break;
    case CL_DEVICE_MAX_SAMPLERS: answer.value<cl_uint>(present * 16); break;
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT: answer.value<size_t>(present * kMaxImage2D); break;
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_DEPTH: answer.value<size_t>(present * kMaxImage3D); break;
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE: answer.value<size_t>(present * max_image_buffer_pixels(info)); break;
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: answer.value<size_t>(present * kMaxImageLayers); break;
    case CL_DEVICE_IMAGE_PITCH_ALIGNMENT: answer.value<cl_uint>(present * kImagePitchAlignment); break;
    case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT: answer.value<cl_uint>(present * kImageBaseAlignment); break;
    default: return false;
  }
  return true;
}

void answer_limits(const DeviceInfo& info, cl_device_info query, const Answer& answer) {
  switch (query) {
    case CL_DEVICE_MAX_COMPUTE_UNITS: return answer.value<cl_uint>(info.compute_units);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: return answer.value<cl_uint>(info.clock_mhz);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return answer.value<cl_uint>(3);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return answer.value<size_t>(info.max_group_size);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return answer.list(std::vector<size_t>(3, info.max_group_size));
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return answer.value<size_t>(info.preferred_group_multiple);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return answer.value<cl_ulong>(info.max_allocation_bytes);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return answer.value<cl_ulong>(info.global_bytes);
    case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE:
      return answer.value<cl_device_mem_cache_type>(info.shares_host_memory ? CL_READ_WRITE_CACHE : CL_READ_ONLY_CACHE);
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: return answer.value<cl_uint>(info.cache_line_bytes);
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: return answer.value<cl_ulong>(info.cache_bytes);
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return answer.value<cl_ulong>(info.max_constant_bytes);
    case CL_DEVICE_MAX_CONSTANT_ARGS: return answer.value<cl_uint>(64);
    case CL_DEVICE_MAX_PARAMETER_SIZE: return answer.value<size_t>(2048);
    case CL_DEVICE_LOCAL_MEM_TYPE:
      return answer.value<cl_device_local_mem_type>(info.shares_host_memory ? CL_GLOBAL : CL_LOCAL);
    case CL_DEVICE_LOCAL_MEM_SIZE: return answer.value<cl_ulong>(info.local_bytes);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return answer.value<cl_uint>(kMemoryAlignment * 8);
    case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: return answer.value<cl_uint>(kMemoryAlignment);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return answer.value<cl_bool>(info.shares_host_memory);
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION: return answer.value<size_t>(1);
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES: return answer.value<cl_command_queue_properties>(kQueueProperties);
    case CL_DEVICE_EXECUTION_CAPABILITIES:
      return answer.value<cl_device_exec_capabilities>(CL_EXEC_KERNEL |
                                                       (has_native_kernels(info) ? CL_EXEC_NATIVE_KERNEL : 0));
    case CL_DEVICE_SVM_CAPABILITIES:
      return answer.value<cl_device_svm_capabilities>(has_shared_memory(info)
                                                          ? CL_DEVICE_SVM_COARSE_GRAIN_BUFFER |
                                                                CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_ATOMICS
                                                          : 0);
    case CL_DEVICE_ENDIAN_LITTLE:
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
    case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC:
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT: return answer.value<cl_bool>(CL_TRUE);
    case CL_DEVICE_ERROR_CORRECTION_SUPPORT:
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
    case CL_DEVICE_PIPE_SUPPORT: return answer.value<cl_bool>(CL_FALSE);
    case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_MAX_PIPE_ARGS:
    case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
    case CL_DEVICE_PIPE_MAX_PACKET_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
    case CL_DEVICE_MAX_ON_DEVICE_EVENTS: return answer.value<cl_uint>(0);
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES: return answer.value<cl_bitfield>(0);
    default: Answer::unknown(query);
  }
}

}  // namespace
}  // namespace teracl::icd

using namespace teracl::icd;

cl_int clGetDeviceInfo(cl_device_id handle, cl_device_info query, size_t capacity, void* place, size_t* size) {
  return guard([&] {
    auto& device = checked<PlatformDevice>(handle);
    const Answer answer{capacity, place, size};
    if (!answer_identity(device, query, answer) && !answer_language(device.info(), query, answer) &&
        !answer_images(device.info(), query, answer) && !answer_spirv(device.info(), query, answer)) {
      answer_limits(device.info(), query, answer);
    }
  });
}
