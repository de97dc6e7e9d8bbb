#include "runtime/radeon/preamble.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

#include "runtime/radeon/registers.h"

namespace teracl::runtime::radeon {
namespace {

constexpr std::uint32_t kFourClauseTemporaries = 4U << 28;
constexpr std::uint32_t kDynamicGprs = 1 << 8;
constexpr std::uint32_t kLoopDefault = 0x01000FFF;  // Count 4095, from 0, in steps of 1.
constexpr std::uint32_t kLoopConstantsPerStage = 32;
constexpr std::uint32_t kComputeStage = 5;

bool is_cayman(const PacketWriter& out) { return out.chip().family == r600::Family::Cayman; }

void write_shared_configuration(PacketWriter& out) {
  constexpr std::uint32_t kExportSourceC = 2;
  constexpr std::uint32_t kStagePriorities = 0xE4F00000;
  if (is_cayman(out)) {
    out.set(reg::kSqConfig, {kExportSourceC, kFourClauseTemporaries});
    out.set(reg::kSqDynGprCntlPsFlushReq, {kDynamicGprs});
  } else {
    out.set(reg::kSqConfig, {kStagePriorities | kExportSourceC | (out.chip().vertex_cache ? 1U : 0U)});
  }
  out.set_to_zero(reg::kSqGlobalGprResourceMgmt1, 2);
  out.set(reg::kSpiConfigCntl, {0});
  out.set(reg::kSpiConfigCntl1, {4});
  out.set(reg::kSqStaticThreadMgmt1, {0xFFFFFFFF, 0xFFFFFFFF, 0xFFFFFFFE});
  out.set(reg::kPaClEnhance, {7});
}

void write_graphics_defaults(PacketWriter& out) {
  constexpr std::uint32_t kWholeScreen = 0x40004000;
  out.set(reg::kSxMisc, {0, 0xF});
  out.set(reg::kVgtOutputPathCntl,
          {0, 0, std::bit_cast<std::uint32_t>(64.0F), std::bit_cast<std::uint32_t>(is_cayman(out) ? 0.0F : 1.0F), 16, 0,
           0, 0, 0, 0, 0, 0, 0});
  out.set(reg::kSqVtxSemanticClear, {0xFFFFFFFF});
  out.set(reg::kVgtMaxVtxIndx, {0xFFFFFFFF, 0});
  out.set(reg::kPaScCliprectRule, {0xFFFF});
  out.set(reg::kPaScEdgerule, {0xAAAAAAAA});
  out.set(reg::kPaScGenericScissorTl, {0, kWholeScreen});
  out.set(reg::kPaScScreenScissorTl, {0, kWholeScreen});
  if (is_cayman(out)) {
    out.set(reg::kPaScCentroidPriority0, {0x76543210, 0xFEDCBA98});
    out.set(reg::kGdsAddrSize, {0x3FFF});
  }
  for (const std::uint32_t address :
       {reg::kDbDepthControl, reg::kVgtStrmoutBufferConfig, reg::kSqVtxBaseVtxLoc, reg::kDbStencilClear,
        reg::kSpiFogCntl, reg::kPaScWindowOffset, reg::kPaClNaninfCntl, reg::kSqPgmResources2Ps,
        reg::kSqPgmResources2Vs, reg::kSqPgmResources2Gs, reg::kSqPgmResources2Es, reg::kSqPgmResources2Hs,
        reg::kSqPgmResources2Ls, reg::kSqPgmResourcesFs, reg::kVgtStrmoutDrawOpaqueOffset, reg::kDbRenderOverride2,
        reg::kPaSuHardwareScreenOffset, reg::kSpiThreadGrouping, reg::kVgtTfParam}) {
    out.set_to_zero(address, 1);
  }
  out.set_to_zero(reg::kSqEsgsRingItemsize, 6);
  out.set_to_zero(reg::kSqGsVertItemsize, 4);
  out.set_to_zero(reg::kSqLdsAlloc, 2);
  out.set_to_zero(reg::kDbSresultsCompareState0, 3);
  out.set_to_zero(reg::kSpiPsInControl2, 2);
  out.set_to_zero(reg::kVgtShaderStagesEn, is_cayman(out) || out.chip().name == "caicos" ? 2 : 6);
  for (const std::uint32_t sizes :
       {reg::kAluConstBufferSizePs0, reg::kAluConstBufferSizeVs0, reg::kAluConstBufferSizeGs0,
        reg::kAluConstBufferSizeLs0, reg::kAluConstBufferSizeHs0}) {
    out.set_to_zero(sizes, 16);
  }
  for (std::uint32_t stage = 0; stage < kComputeStage; ++stage) {
    out.set(reg::kSqLoopConst0 + (4 * kLoopConstantsPerStage * stage), {kLoopDefault});
  }
}

// Evergreen shares its waves, stack and LDS among the stages by register. Compute gets them all.
void write_evergreen_budget(PacketWriter& out) {
  constexpr auto kWithLargeStack = std::to_array<std::string_view>({"juniper", "cypress", "hemlock", "sumo2", "barts"});
  constexpr std::uint32_t kWaves = 128;
  constexpr std::uint32_t kEachStageAt240Gprs = 0x3DEF7BDE;  // An erratum: 0 must not stand for "no limit".
  const std::uint32_t stack_entries = std::ranges::count(kWithLargeStack, out.chip().name) != 0 ? 512 : 256;
  out.set(reg::kSqThreadResourceMgmt1, {0, kWaves << 8, 0, 0, stack_entries << 16});
  out.set(reg::kSqLdsResourceMgmt, {(out.chip().lds_bytes / 4) << 16});
  out.set(reg::kSqDynGprResourceLimit1, {kEachStageAt240Gprs}, Pipe::Compute);
  out.set(reg::kSqGprResourceMgmt1, {kFourClauseTemporaries, 0, 0});
  out.set(reg::kSqDynGprCntlPsFlushReq, {kDynamicGprs});
}

}  // namespace

void write_preamble(PacketWriter& out) {
  constexpr std::uint32_t kEnable = 0x80000000;
  out.packet(Opcode::ContextControl, {kEnable, kEnable});
  out.event(events::kPsPartialFlush);
  out.event(events::kStartPipelineStatistics);
  write_shared_configuration(out);
  write_graphics_defaults(out);
}

void write_compute_mode(PacketWriter& out) {
  constexpr std::uint32_t kPointList = 1;
  constexpr std::uint32_t kComputeWithPartialWaves = 0x24000;
  constexpr std::uint32_t kComputeStageOnly = 2;
  constexpr std::uint32_t kUnpackedLocalAndGroupIds = 7;
  out.event(events::kCsPartialFlush);  // Configuration registers follow.
  out.set(reg::kVgtPrimitiveType, {kPointList});
  if (is_cayman(out)) {
    out.set(reg::kSpiLdsMgmt, {(out.chip().lds_bytes / 128) << 8}, Pipe::Compute);
  } else {
    write_evergreen_budget(out);
  }
  out.set(reg::kVgtGsMode, {kComputeWithPartialWaves}, Pipe::Compute);
  out.set(reg::kVgtShaderStagesEn, {kComputeStageOnly}, Pipe::Compute);
  out.set(reg::kSpiComputeInputCntl, {kUnpackedLocalAndGroupIds}, Pipe::Compute);
  out.set(reg::kSqLoopConst0 + (4 * kLoopConstantsPerStage * kComputeStage), {kLoopDefault}, Pipe::Compute);
}

}  // namespace teracl::runtime::radeon
