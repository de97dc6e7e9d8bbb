#include "icd/spirv_queries.h"

#include <algorithm>
#include <array>
#include <spirv/unified1/spirv.hpp>

namespace teracl::icd {
namespace {

// Debian's headers are older than the extension.
constexpr cl_device_info kInstructionSetsQuery = 0x12B9;
constexpr cl_device_info kExtensionsQuery = 0x12BA;
constexpr cl_device_info kCapabilitiesQuery = 0x12BB;

// A device has the item if it has that extension or feature of OpenCL C, and always if none is named.
template <typename Item>
struct Row {
  Item item;
  std::string_view condition{};
};

constexpr auto kExtensions = std::to_array<Row<const char*>>({
    {"SPV_KHR_expect_assume"},
    {"SPV_KHR_linkonce_odr"},
    {"SPV_KHR_no_integer_wrap_decoration"},
    {"SPV_KHR_bit_instructions", "cl_khr_extended_bit_ops"},
    {"SPV_KHR_integer_dot_product", "cl_khr_integer_dot_product"},
    {"SPV_KHR_subgroup_rotate", "cl_khr_subgroup_rotate"},
});

constexpr auto kCapabilities = std::to_array<Row<spv::Capability>>({
    {spv::CapabilityAddresses},
    {spv::CapabilityExpectAssumeKHR},
    {spv::CapabilityFloat16Buffer},
    {spv::CapabilityGroups, "__opencl_c_work_group_collective_functions"},
    {spv::CapabilityInt8},
    {spv::CapabilityInt16},
    {spv::CapabilityInt64},
    {spv::CapabilityKernel},
    {spv::CapabilityLinkage},
    {spv::CapabilityUniformDecoration},
    {spv::CapabilityVector16},
    {spv::CapabilityFloat16, "cl_khr_fp16"},
    {spv::CapabilityFloat64, "cl_khr_fp64"},
    {spv::CapabilityInt64Atomics, "cl_khr_int64_extended_atomics"},
    {spv::CapabilitySubgroupDispatch, "__opencl_c_subgroups"},
    {spv::CapabilityGenericPointer, "__opencl_c_generic_address_space"},
    {spv::CapabilityImageBasic, "__opencl_c_images"},
    {spv::CapabilityImage1D, "__opencl_c_images"},
    {spv::CapabilityImageBuffer, "__opencl_c_images"},
    {spv::CapabilityLiteralSampler, "__opencl_c_images"},
    {spv::CapabilitySampled1D, "__opencl_c_images"},
    {spv::CapabilitySampledBuffer, "__opencl_c_images"},
    {spv::CapabilityImageReadWrite, "__opencl_c_read_write_images"},
    {spv::CapabilityBitInstructions, "cl_khr_extended_bit_ops"},
    {spv::CapabilityDotProduct, "cl_khr_integer_dot_product"},
    {spv::CapabilityDotProductInput4x8Bit, "__opencl_c_integer_dot_product_input_4x8bit"},
    {spv::CapabilityDotProductInput4x8BitPacked, "cl_khr_integer_dot_product"},
    {spv::CapabilityGroupNonUniformShuffle, "cl_khr_subgroup_shuffle"},
    {spv::CapabilityGroupNonUniformShuffleRelative, "cl_khr_subgroup_shuffle_relative"},
    {spv::CapabilityGroupNonUniformRotateKHR, "cl_khr_subgroup_rotate"},
});

template <typename Item, std::size_t Size>
std::vector<Item> items_for(const DeviceInfo& device, const std::array<Row<Item>, Size>& rows) {
  std::vector<std::string> conditions = compiler::language_extensions(device.features);
  std::ranges::move(compiler::language_features(device.features), std::back_inserter(conditions));
  std::vector<Item> items;
  for (const auto& [item, condition] : rows) {
    if (condition.empty() || std::ranges::count(conditions, condition) != 0) items.push_back(item);
  }
  return items;
}

}  // namespace

bool answer_spirv(const DeviceInfo& device, cl_device_info query, const Answer& answer) {
  switch (query) {
    case kInstructionSetsQuery: answer.value<const char*>("OpenCL.std"); break;
    case kExtensionsQuery: answer.list(items_for(device, kExtensions)); break;
    case kCapabilitiesQuery: answer.list(items_for(device, kCapabilities)); break;
    default: return false;
  }
  return true;
}

}  // namespace teracl::icd
