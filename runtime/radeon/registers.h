#pragma once

#include <cstdint>

// The byte addresses of the registers that the driver writes, under AMD's names.
namespace teracl::runtime::radeon::reg {

inline constexpr std::uint32_t kWaitUntil = 0x8040;
inline constexpr std::uint32_t kVgtPrimitiveType = 0x8958;
inline constexpr std::uint32_t kVgtNumIndices = 0x8970;
inline constexpr std::uint32_t kVgtComputeStartX = 0x899C;
inline constexpr std::uint32_t kVgtComputeThreadGroupSize = 0x89AC;
inline constexpr std::uint32_t kPaClEnhance = 0x8A14;
inline constexpr std::uint32_t kSqConfig = 0x8C00;
inline constexpr std::uint32_t kSqGprResourceMgmt1 = 0x8C04;
inline constexpr std::uint32_t kSqGlobalGprResourceMgmt1 = 0x8C10;
inline constexpr std::uint32_t kSqThreadResourceMgmt1 = 0x8C18;
inline constexpr std::uint32_t kSqDynGprCntlPsFlushReq = 0x8D8C;
inline constexpr std::uint32_t kSqStaticThreadMgmt1 = 0x8E20;
inline constexpr std::uint32_t kSqLdsResourceMgmt = 0x8E2C;
inline constexpr std::uint32_t kSpiConfigCntl = 0x9100;
inline constexpr std::uint32_t kSpiConfigCntl1 = 0x913C;
inline constexpr std::uint32_t kDbRenderOverride2 = 0x28010;
inline constexpr std::uint32_t kDbStencilClear = 0x28028;
inline constexpr std::uint32_t kPaScScreenScissorTl = 0x28030;
inline constexpr std::uint32_t kAluConstBufferSizePs0 = 0x28140;
inline constexpr std::uint32_t kAluConstBufferSizeVs0 = 0x28180;
inline constexpr std::uint32_t kAluConstBufferSizeGs0 = 0x281C0;
inline constexpr std::uint32_t kPaScWindowOffset = 0x28200;
inline constexpr std::uint32_t kPaScCliprectRule = 0x2820C;
inline constexpr std::uint32_t kPaScEdgerule = 0x28230;
inline constexpr std::uint32_t kPaSuHardwareScreenOffset = 0x28234;
inline constexpr std::uint32_t kCbTargetMask = 0x28238;
inline constexpr std::uint32_t kPaScGenericScissorTl = 0x28240;
inline constexpr std::uint32_t kSxMisc = 0x28350;
inline constexpr std::uint32_t kVgtMaxVtxIndx = 0x28400;
inline constexpr std::uint32_t kSpiThreadGrouping = 0x286C8;
inline constexpr std::uint32_t kSpiFogCntl = 0x286DC;
inline constexpr std::uint32_t kSpiPsInControl2 = 0x286E4;
inline constexpr std::uint32_t kSpiComputeInputCntl = 0x286E8;
inline constexpr std::uint32_t kSpiComputeNumThreadX = 0x286EC;
inline constexpr std::uint32_t kSpiLdsMgmt = 0x286FC;
inline constexpr std::uint32_t kGdsAddrSize = 0x28724;
inline constexpr std::uint32_t kDbDepthControl = 0x28800;
inline constexpr std::uint32_t kPaClNaninfCntl = 0x28820;
inline constexpr std::uint32_t kSqDynGprResourceLimit1 = 0x28838;
inline constexpr std::uint32_t kSqPgmResources2Ps = 0x28848;
inline constexpr std::uint32_t kSqPgmResources2Vs = 0x28864;
inline constexpr std::uint32_t kSqPgmResources2Gs = 0x2887C;
inline constexpr std::uint32_t kSqPgmResources2Es = 0x28894;
inline constexpr std::uint32_t kSqPgmResourcesFs = 0x288A8;
inline constexpr std::uint32_t kSqPgmResources2Hs = 0x288C0;
inline constexpr std::uint32_t kSqPgmStartLs = 0x288D0;
inline constexpr std::uint32_t kSqPgmResources2Ls = 0x288D8;
inline constexpr std::uint32_t kSqLdsAlloc = 0x288E8;
inline constexpr std::uint32_t kSqVtxSemanticClear = 0x288F0;
inline constexpr std::uint32_t kSqEsgsRingItemsize = 0x28900;
inline constexpr std::uint32_t kSqGsVertItemsize = 0x2891C;
inline constexpr std::uint32_t kVgtOutputPathCntl = 0x28A10;
inline constexpr std::uint32_t kVgtGsMode = 0x28A40;
inline constexpr std::uint32_t kDbSresultsCompareState0 = 0x28AC0;
inline constexpr std::uint32_t kVgtStrmoutDrawOpaqueOffset = 0x28B28;
inline constexpr std::uint32_t kVgtShaderStagesEn = 0x28B54;
inline constexpr std::uint32_t kVgtTfParam = 0x28B6C;
inline constexpr std::uint32_t kVgtStrmoutBufferConfig = 0x28B98;
inline constexpr std::uint32_t kCbImmed0Base = 0x28B9C;
inline constexpr std::uint32_t kPaScCentroidPriority0 = 0x28BD4;
inline constexpr std::uint32_t kCbColor0Base = 0x28C60;
inline constexpr std::uint32_t kCbColor0Info = 0x28C70;
inline constexpr std::uint32_t kCbColor8Info = 0x28E50;
inline constexpr std::uint32_t kAluConstCacheLs0 = 0x28F40;
inline constexpr std::uint32_t kAluConstBufferSizeHs0 = 0x28F80;
inline constexpr std::uint32_t kAluConstBufferSizeLs0 = 0x28FC0;
inline constexpr std::uint32_t kSqFetchResource0 = 0x30000;
inline constexpr std::uint32_t kSqLoopConst0 = 0x3A200;
inline constexpr std::uint32_t kSqTexSampler0 = 0x3C000;
inline constexpr std::uint32_t kSqVtxBaseVtxLoc = 0x3CFF0;

}  // namespace teracl::runtime::radeon::reg

// EVENT_WRITE's operands.
namespace teracl::runtime::radeon::events {

inline constexpr std::uint32_t kCsPartialFlush = 0x407;
inline constexpr std::uint32_t kPsPartialFlush = 0x410;
inline constexpr std::uint32_t kCacheFlushAndInvalidate = 0x16;
inline constexpr std::uint32_t kStartPipelineStatistics = 0x19;
inline constexpr std::uint32_t kFlushDepthMetadata = 0x2C;
inline constexpr std::uint32_t kFlushColorMetadata = 0x2E;

}  // namespace teracl::runtime::radeon::events
