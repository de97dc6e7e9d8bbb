// LLVM's intrinsics for r600 graphics shaders.

#include <llvm/IR/IntrinsicsR600.h>

#include <limits>

#include "compiler/r600/machine/selector.h"

namespace teracl::r600::machine {
namespace {

// The operands of a texture intrinsic.
constexpr unsigned kFirstOffset = 1;
constexpr unsigned kResource = 4;
constexpr unsigned kSampler = 5;
constexpr unsigned kFirstCoordinateType = 6;

constexpr int kMaxTexelOffset = 15;
constexpr int kMaxSampler = 17;
constexpr int kMaxArrayBase = 8191;

int constant_in(const llvm::CallInst& call, unsigned index, int lowest, int highest) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(index));
  if (constant == nullptr || constant->getSExtValue() < lowest || constant->getSExtValue() > highest) refuse(call);
  return constant->getSExtValue();
}

std::vector<Operand> elements(const Selector& selector, const llvm::CallInst& call) {
  const Words words = selector.words(call.getArgOperand(0));
  return {words.begin(), words.end()};
}

Words select_texture(Selector& selector, const llvm::CallInst& call, FetchOp op) {
  Fetch fetch{.op = op};
  fetch.resource = constant_in(call, kResource, 0, std::numeric_limits<std::uint8_t>::max());
  fetch.texture.sampler = constant_in(call, kSampler, 0, kMaxSampler);
  for (unsigned axis = 0; axis < fetch.texture.offset.size(); ++axis) {
    fetch.texture.offset[axis] = constant_in(call, kFirstOffset + axis, -kMaxTexelOffset - 1, kMaxTexelOffset);
  }
  for (unsigned axis = 0; axis < kChannels; ++axis) {
    fetch.texture.normalized[axis] = constant_in(call, kFirstCoordinateType + axis, 0, 1) != 0;
  }
  return selector.emit({.action = Load{.fetch = fetch}, .sources = elements(selector, call)}, kChannels);
}

Words select_cube(Selector& selector, const llvm::CallInst& call) {
  const auto [x, y, z, unused] = selector.words(call.getArgOperand(0));
  return selector.emit(make_alu(AluOp::Cube, kNoVariable, {z, y, z, x, x, z, y, z}), kChannels);
}

Words select_export(Selector& selector, const llvm::CallInst& call) {
  const Export exported{
      .type = static_cast<ExportType>(constant_in(call, 2, 0, static_cast<int>(ExportType::Parameter))),
      .array_base = static_cast<std::uint16_t>(constant_in(call, 1, 0, kMaxArrayBase))};
  return selector.emit({.action = exported, .sources = elements(selector, call), .writes = kExportDomain}, 0);
}

}  // namespace

Words select_graphics(Selector& selector, const llvm::CallInst& call) {
  switch (call.getIntrinsicID()) {
    case llvm::Intrinsic::r600_tex: return select_texture(selector, call, FetchOp::Sample);
    case llvm::Intrinsic::r600_texc: return select_texture(selector, call, FetchOp::SampleC);
    case llvm::Intrinsic::r600_txl: return select_texture(selector, call, FetchOp::SampleL);
    case llvm::Intrinsic::r600_txlc: return select_texture(selector, call, FetchOp::SampleCL);
    case llvm::Intrinsic::r600_txb: return select_texture(selector, call, FetchOp::SampleLb);
    case llvm::Intrinsic::r600_txbc: return select_texture(selector, call, FetchOp::SampleCLb);
    case llvm::Intrinsic::r600_txf: return select_texture(selector, call, FetchOp::Ld);
    case llvm::Intrinsic::r600_txq: return select_texture(selector, call, FetchOp::GetTextureResinfo);
    case llvm::Intrinsic::r600_cube: return select_cube(selector, call);
    case llvm::Intrinsic::r600_store_swizzle: return select_export(selector, call);
    default: refuse(call);
  }
}

}  // namespace teracl::r600::machine
