// Kernels are as often written with the first id for a matrix's row as for its column. This estimates, for each axis,
// how far apart the addresses of neighbouring items are. It only guides a choice, so it may be wrong.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <cmath>

#include "compiler/cpu/kernel_traits.h"
#include "compiler/passes/primitives.h"

namespace teracl::compiler::cpu {
namespace {

using llvm::Instruction;
using Distances = std::array<float, 3>;

constexpr float kFar = 1e6;
constexpr float kGatherCost = 32;
constexpr float kScatterCost = 48;
constexpr float kIterationsPerLoop = 8;

// What an instruction multiplies a difference in its operand by.
float factor_for(const llvm::Use& operand) {
  const auto* user = llvm::cast<Instruction>(operand.getUser());
  if (user->mayReadFromMemory()) return kFar;
  if (const auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(user);
      step != nullptr && operand.getOperandNo() == 1) {
    return static_cast<float>(user->getDataLayout().getTypeAllocSize(step->getSourceElementType()));
  }
  if (!user->isBinaryOp()) return 1;
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(user->getOperand(1 - operand.getOperandNo()));
  const auto amount = static_cast<float>(constant != nullptr ? constant->getValue().abs().roundToDouble() : kFar);
  switch (user->getOpcode()) {
    case Instruction::Mul: return amount;
    case Instruction::Shl: return std::exp2(std::min(amount, 64.0F));
    case Instruction::AShr:
    case Instruction::LShr: return constant != nullptr && amount >= 16 ? std::exp2(-amount) : 1;
    default: return 1;
  }
}

// `distance` is in bytes, and zero for what is no access to shared memory.
KernelTraits::Axis rate(const Instruction& instruction, float distance) {
  if (distance == 0) return {.cost = 1};
  const auto bytes = static_cast<float>(
      instruction.getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(&instruction)).getFixedValue());
  if (distance <= std::max(4 * bytes, 16.0F)) return {.cost = 1};
  return {.cost = instruction.mayWriteToMemory() ? kScatterCost : kGatherCost, .scatters = true};
}

}  // namespace

std::array<KernelTraits::Axis, 3> rate_axes(const llvm::Function& kernel) {
  llvm::DenseMap<const llvm::Value*, Distances> distances;
  std::array<KernelTraits::Axis, 3> axes{};
  const llvm::DominatorTree dominators(const_cast<llvm::Function&>(kernel));
  const llvm::LoopInfo loops(dominators);
  for (const llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&kernel)) {
    const float weight = std::pow(kIterationsPerLoop, static_cast<float>(std::min(loops.getLoopDepth(block), 8U)));
    for (const Instruction& instruction : *block) {
      Distances own{};
      if (const auto primitive = primitive_of(instruction);
          primitive == Primitive::LocalId || primitive == Primitive::GlobalId) {
        own.at(dimension_of(llvm::cast<llvm::CallInst>(instruction))) = 1;
      }
      for (const llvm::Use& operand : instruction.operands()) {
        const auto found = distances.find(operand.get());
        if (found == distances.end()) continue;
        for (auto [distance, theirs] : llvm::zip_equal(own, found->second)) {
          distance = std::min(std::max(distance, theirs * factor_for(operand)), kFar * kFar);
        }
      }
      distances[&instruction] = own;

      const llvm::Value* address = llvm::getLoadStorePointerOperand(&instruction);
      const bool is_shared = address != nullptr && llvm::getLoadStoreAddressSpace(&instruction) != kPrivate;
      for (auto [axis, distance] : llvm::zip_equal(axes, is_shared ? distances.lookup(address) : Distances{})) {
        const KernelTraits::Axis step = rate(instruction, distance);
        axis.cost += weight * step.cost;
        axis.scatters |= step.scatters;
      }
    }
  }
  return axes;
}

}  // namespace teracl::compiler::cpu
