#include "kmd_shim/virtual/registers.h"

#include <array>
#include <unordered_map>

namespace teracl::vgpu {
namespace {

using enum RegisterInfo::Chips;
using enum RegisterInfo::Kind;
using enum reg::Color;

constexpr auto kRegisters = std::to_array<RegisterInfo>({
    // What a dispatch reads.
    {"WAIT_UNTIL", reg::kWaitUntil},
    {"VGT_PRIMITIVE_TYPE", reg::kPrimitiveType},
    {"VGT_NUM_INDICES", reg::kNumIndices},
    {"VGT_COMPUTE_START", reg::kComputeStart, 3},
    {"VGT_COMPUTE_THREAD_GROUP_SIZE", reg::kThreadGroupSize},
    {"SQ_CONFIG", reg::kSqConfig},
    {"SQ_GPR_RESOURCE_MGMT_1", reg::kGprResourceMgmt1},
    {"SQ_GPR_RESOURCE_MGMT_3", reg::kGprResourceMgmt3, 1, Evergreen},
    {"SQ_THREAD_RESOURCE_MGMT_2", reg::kThreadResourceMgmt2, 1, Evergreen},
    {"SQ_STACK_RESOURCE_MGMT_3", reg::kStackResourceMgmt3, 1, Evergreen},
    {"SQ_DYN_GPR_CNTL_PS_FLUSH_REQ", reg::kDynGprControl},
    {"SQ_LDS_RESOURCE_MGMT", reg::kLdsResourceMgmt, 1, Evergreen},
    {"TD_CS_BORDER_COLOR_INDEX", reg::kBorderColorIndex},
    {"TD_CS_BORDER_COLOR", reg::kBorderColorRed, 4},
    {"CB_TARGET_MASK", reg::kTargetMask},
    {"SPI_COMPUTE_INPUT_CNTL", reg::kComputeInputControl},
    {"SPI_COMPUTE_NUM_THREAD", reg::kNumThread, 3},
    {"SPI_LDS_MGMT", reg::kLdsMgmt, 1, Cayman},
    {"SQ_DYN_GPR_RESOURCE_LIMIT_1", reg::kDynGprLimit, 1, Evergreen},
    {"SQ_PGM_START_LS", reg::kProgramStart, 1, All, Address},
    {"SQ_PGM_RESOURCES_LS", reg::kProgramResources},
    {"SQ_PGM_RESOURCES_2_LS", reg::kProgramResources2},
    {"SQ_LDS_ALLOC", reg::kLdsAlloc},
    {"VGT_GS_MODE", reg::kGsMode},
    {"VGT_SHADER_STAGES_EN", reg::kShaderStagesEnable},
    {"CB_IMMED_BASE", reg::kImmediateBase, 12, All, Address},
    {"ALU_CONST_CACHE_LS", reg::kConstantCache, 16, All, Address},
    {"ALU_CONST_BUFFER_SIZE_LS", reg::kConstantBufferSize, 16},
    {"CB_COLOR_BASE", reg::color(0, Base), 8, All, Address, 0x3C},
    {"CB_COLOR_PITCH", reg::color(0, Pitch), 8, All, Value, 0x3C},
    {"CB_COLOR_SLICE", reg::color(0, Slice), 8, All, Value, 0x3C},
    {"CB_COLOR_VIEW", reg::color(0, View), 8, All, Value, 0x3C},
    {"CB_COLOR_INFO", reg::color(0, Info), 8, All, Value, 0x3C},
    {"CB_COLOR_ATTRIB", reg::color(0, Attrib), 8, All, Tiling, 0x3C},
    {"CB_COLOR_DIM", reg::color(0, Dim), 8, All, Value, 0x3C},
    {"CB_COLOR_BASE", reg::color(8, Base), 4, All, Address, 0x1C},
    {"CB_COLOR_PITCH", reg::color(8, Pitch), 4, All, Value, 0x1C},
    {"CB_COLOR_SLICE", reg::color(8, Slice), 4, All, Value, 0x1C},
    {"CB_COLOR_VIEW", reg::color(8, View), 4, All, Value, 0x1C},
    {"CB_COLOR_INFO", reg::color(8, Info), 4, All, Value, 0x1C},
    {"CB_COLOR_ATTRIB", reg::color(8, Attrib), 4, All, Tiling, 0x1C},
    {"CB_COLOR_DIM", reg::color(8, Dim), 4, All, Value, 0x1C},

    // Compression and fast clears, which a RAT does not use.
    {"CB_COLOR_CMASK", 0x28C7C, 8, All, Address, 0x3C},
    {"CB_COLOR_CMASK_SLICE", 0x28C80, 8, All, Value, 0x3C},
    {"CB_COLOR_FMASK", 0x28C84, 8, All, Address, 0x3C},
    {"CB_COLOR_FMASK_SLICE", 0x28C88, 8, All, Value, 0x3C},
    {"CB_COLOR_CLEAR_WORD0", 0x28C8C, 8, All, Value, 0x3C},
    {"CB_COLOR_CLEAR_WORD1", 0x28C90, 8, All, Value, 0x3C},
});

// The other stages and the rasteriser, which Mesa's preamble quietens.
constexpr auto kIgnoredRegisters = std::to_array<RegisterInfo>({
    {"PA_CL_ENHANCE", 0x8A14},
    {"SQ_GPR_RESOURCE_MGMT_2", 0x8C08, 1, Evergreen},
    {"SQ_GLOBAL_GPR_RESOURCE_MGMT", 0x8C10, 2},
    {"SQ_THREAD_RESOURCE_MGMT_1", 0x8C18, 1, Evergreen},
    {"SQ_STACK_RESOURCE_MGMT_1", 0x8C20, 1, Evergreen},
    {"SQ_STACK_RESOURCE_MGMT_2", 0x8C24, 1, Evergreen},
    {"SQ_STATIC_THREAD_MGMT", 0x8E20, 3},
    {"SPI_CONFIG_CNTL", 0x9100},
    {"SPI_CONFIG_CNTL_1", 0x913C},
    {"DB_RENDER_OVERRIDE2", 0x28010},
    {"DB_STENCIL_CLEAR", 0x28028},
    {"PA_SC_SCREEN_SCISSOR", 0x28030, 2},
    {"ALU_CONST_BUFFER_SIZE_PS", 0x28140, 16},
    {"ALU_CONST_BUFFER_SIZE_VS", 0x28180, 16},
    {"ALU_CONST_BUFFER_SIZE_GS", 0x281C0, 16},
    {"PA_SC_WINDOW_OFFSET", 0x28200},
    {"PA_SC_CLIPRECT_RULE", 0x2820C},
    {"PA_SC_EDGERULE", 0x28230},
    {"PA_SU_HARDWARE_SCREEN_OFFSET", 0x28234},
    {"PA_SC_GENERIC_SCISSOR", 0x28240, 2},
    {"SX_MISC", 0x28350},
    {"SX_SURFACE_SYNC", 0x28354},
    {"VGT_MAX_VTX_INDX", 0x28400},
    {"VGT_MIN_VTX_INDX", 0x28404},
    {"SPI_THREAD_GROUPING", 0x286C8},
    {"SPI_FOG_CNTL", 0x286DC},
    {"SPI_PS_IN_CONTROL_2", 0x286E4},
    {"GDS_ADDR_SIZE", 0x28724},
    {"DB_DEPTH_CONTROL", 0x28800},
    {"PA_CL_NANINF_CNTL", 0x28820},
    {"SQ_PGM_RESOURCES_2_PS", 0x28848},
    {"SQ_PGM_RESOURCES_2_VS", 0x28864},
    {"SQ_PGM_RESOURCES_2_GS", 0x2887C},
    {"SQ_PGM_RESOURCES_2_ES", 0x28894},
    {"SQ_PGM_RESOURCES_FS", 0x288A8},
    {"SQ_PGM_RESOURCES_2_HS", 0x288C0},
    {"SQ_LDS_ALLOC_PS", 0x288EC},
    {"SQ_VTX_SEMANTIC_CLEAR", 0x288F0},
    {"SQ_RING_ITEMSIZE", 0x28900, 6},
    {"SQ_GS_VERT_ITEMSIZE", 0x2891C, 4},
    {"VGT_OUTPUT_PATH_CNTL", 0x28A10},
    {"VGT_HOS", 0x28A14, 4},
    {"VGT_GROUP", 0x28A24, 7},
    {"DB_SRESULTS_COMPARE_STATE", 0x28AC0, 2},
    {"DB_PRELOAD_CONTROL", 0x28AC8},
    {"VGT_STRMOUT_DRAW_OPAQUE_OFFSET", 0x28B28},
    {"VGT_LS_HS_CONFIG", 0x28B58},
    {"VGT_LS_HS_ALLOC", 0x28B5C, 4, Evergreen},
    {"VGT_TF_PARAM", 0x28B6C},
    {"VGT_STRMOUT_BUFFER_CONFIG", 0x28B98},
    {"PA_SC_CENTROID_PRIORITY", 0x28BD4, 2, Cayman},
    {"ALU_CONST_BUFFER_SIZE_HS", 0x28F80, 16},
    {"SQ_VTX_BASE_VTX_LOC", 0x3CFF0},
});

std::unordered_map<std::uint32_t, RegisterInfo> index_by_address() {
  std::unordered_map<std::uint32_t, RegisterInfo> index;
  const auto add = [&](const RegisterInfo& info) {
    for (std::uint32_t i = 0; i < info.count; ++i) index.emplace(info.address + i * info.stride, info);
  };
  for (const RegisterInfo& info : kRegisters) add(info);
  for (RegisterInfo info : kIgnoredRegisters) {
    info.kind = Ignored;
    add(info);
  }
  return index;
}

}  // namespace

const RegisterInfo* find_register(r600::Family family, std::uint32_t address) {
  // Never destroyed: a client may still submit from its own exit handlers.
  static const auto& index = *new auto(index_by_address());
  const auto found = index.find(address);
  if (found == index.end()) return nullptr;
  const RegisterInfo::Chips other = family == r600::Family::Cayman ? Evergreen : Cayman;
  return found->second.chips == other ? nullptr : &found->second;
}

}  // namespace teracl::vgpu
