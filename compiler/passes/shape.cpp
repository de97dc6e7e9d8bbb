#include "compiler/passes/shape.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <bit>
#include <optional>

namespace teracl::compiler {
namespace {

using llvm::Instruction;

constexpr llvm::StringLiteral kHoldsForAll = "teracl.holds_for_all";

// More than any lane offset needs. The cap bounds how often a loop's analysis repeats.
constexpr unsigned kMostZeroBits = 16;
constexpr std::int64_t kLargestStride = std::int64_t{1} << 24;

std::optional<Shape> linear(__int128 stride, unsigned zero_bits) {
  if (stride > kLargestStride || stride < -kLargestStride) return std::nullopt;
  return Shape{.stride = static_cast<std::int64_t>(stride), .zero_bits = std::min(zero_bits, kMostZeroBits)};
}

// The number of low bits in which lanes differ, if counting through the lanes never carries out of them.
std::optional<unsigned> lane_bits(const Shape& shape, unsigned width) {
  if (shape.stride < 0) return std::nullopt;
  const unsigned bits = std::bit_width(static_cast<std::uint64_t>(shape.stride) * (width - 1));
  return bits <= shape.zero_bits ? std::optional(bits) : std::nullopt;
}

// Operations that are linear only while the lanes' low bits stay apart from the rest.
std::optional<Shape> aligned_shape(const Instruction& instruction, const Shape& a, const Shape& b, unsigned width) {
  const std::optional<unsigned> bits = lane_bits(a, width);
  const llvm::Type* type = instruction.getOperand(0)->getType();
  if (!bits || b.stride != 0 || !type->isIntegerTy() || *bits >= type->getIntegerBitWidth()) return std::nullopt;
  if (llvm::isa<llvm::ZExtInst, llvm::SExtInst>(instruction)) return linear(a.stride, a.zero_bits);
  if (instruction.getNumOperands() != 2) return std::nullopt;

  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1));
  const bool spares_lane_bits = b.zero_bits >= *bits;
  const unsigned common_zeros = std::min(a.zero_bits, b.zero_bits);
  switch (instruction.getOpcode()) {
    case Instruction::LShr:
    case Instruction::AShr:
      if (constant != nullptr && constant->getValue().uge(*bits)) return Shape{};
      break;
    case Instruction::And:
      if (spares_lane_bits) return linear(0, std::max(a.zero_bits, b.zero_bits));
      if (constant != nullptr && constant->getValue().countr_one() >= *bits) return linear(a.stride, a.zero_bits);
      break;
    case Instruction::Or:
    case Instruction::Xor:
      if (spares_lane_bits) return linear(a.stride, common_zeros);
      break;
    case Instruction::UDiv:
      if (spares_lane_bits) return Shape{};
      break;
    case Instruction::URem:
      if (spares_lane_bits) return linear(a.stride, common_zeros);
      break;
    case Instruction::ICmp: {
      const llvm::CmpInst::Predicate predicate = llvm::cast<llvm::ICmpInst>(instruction).getPredicate();
      if (spares_lane_bits && (llvm::ICmpInst::isLT(predicate) || llvm::ICmpInst::isGE(predicate))) return Shape{};
      break;
    }
    default: break;
  }
  return std::nullopt;
}

// `a` and `b` are the first two operands; none is varying.
std::optional<Shape> linear_shape(const Instruction& instruction, const Shape& a, const Shape& b) {
  const auto constant = [&](unsigned operand) -> std::optional<std::int64_t> {
    const auto* value = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(operand));
    return value != nullptr ? value->getValue().trySExtValue() : std::nullopt;
  };
  const unsigned common_zeros = std::min(a.zero_bits, b.zero_bits);
  switch (instruction.getOpcode()) {
    case Instruction::Or:
      if (!llvm::cast<llvm::PossiblyDisjointInst>(instruction).isDisjoint()) return std::nullopt;
      [[fallthrough]];
    case Instruction::Add: return linear(a.stride + b.stride, common_zeros);
    case Instruction::Sub: return linear(a.stride - b.stride, common_zeros);
    case Instruction::Mul:
      if (a.stride == 0 && b.stride == 0) return linear(0, a.zero_bits + b.zero_bits);
      if (const auto factor = constant(1)) return linear(__int128{a.stride} * *factor, a.zero_bits + b.zero_bits);
      if (const auto factor = constant(0)) return linear(__int128{b.stride} * *factor, a.zero_bits + b.zero_bits);
      return std::nullopt;
    case Instruction::Shl:
      if (const auto amount = constant(1); amount && *amount >= 0 && *amount < 64) {
        return linear(a.stride * (__int128{1} << *amount), a.zero_bits + *amount);
      }
      return std::nullopt;
    case Instruction::Xor: return constant(1) == -1 ? linear(-a.stride, 0) : std::nullopt;
    case Instruction::Trunc: return linear(a.stride, a.zero_bits);
    case Instruction::AddrSpaceCast: return linear(a.stride, 0);
    case Instruction::GetElementPtr: {
      const auto& address = llvm::cast<llvm::GetElementPtrInst>(instruction);
      if (address.getNumIndices() != 1) return std::nullopt;
      if (b.stride != 0 && address.getOperand(1)->getType()->getIntegerBitWidth() < 32) return std::nullopt;
      const std::uint64_t scale = address.getDataLayout().getTypeAllocSize(address.getSourceElementType());
      return linear(a.stride + __int128{b.stride} * scale, 0);
    }
    default: return std::nullopt;
  }
}

// Whether each work-item gets its own result even from the same operands.
bool is_per_item(const Instruction& instruction) {
  return llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst, llvm::AllocaInst>(instruction) ||
         (llvm::isa<llvm::LoadInst>(instruction) && instruction.isAtomic()) ||
         (llvm::isa<llvm::CallInst>(instruction) && instruction.mayWriteToMemory() &&
          !instruction.getType()->isVoidTy());
}

}  // namespace

Shape either(const Shape& a, const Shape& b) {
  const bool per_row = a.per_row || b.per_row;
  if (a.varying || b.varying || a.stride != b.stride) return {.varying = true, .per_row = per_row};
  return {.per_row = per_row, .stride = a.stride, .zero_bits = std::min(a.zero_bits, b.zero_bits)};
}

Shape constant_shape(const llvm::Constant& constant) {
  const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&constant);
  return {.zero_bits = integer != nullptr ? std::min(integer->getValue().countr_zero(), kMostZeroBits) : 0};
}

llvm::Value* holds_for_all(llvm::IRBuilderBase& builder, llvm::Value* condition) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  llvm::CallInst* call =
      builder.CreateCall(module.getOrInsertFunction(kHoldsForAll, builder.getInt1Ty(), builder.getInt1Ty()), condition);
  call->setDoesNotAccessMemory();
  call->setConvergent();
  return call;
}

bool is_holds_for_all(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && call->getCalledOperand()->getName() == kHoldsForAll;
}

Shape result_shape(const Instruction& instruction, unsigned width,
                   llvm::function_ref<Shape(const llvm::Value*)> shape_of) {
  if (is_holds_for_all(instruction)) return {};
  if (is_per_item(instruction)) return kVarying;
  llvm::SmallVector<Shape, 4> operands;
  for (const llvm::Value* operand : instruction.operands()) operands.push_back(shape_of(operand));

  std::optional<Shape> shape;
  if (std::ranges::none_of(operands, &Shape::varying)) {
    const bool same_in_lanes = std::ranges::all_of(operands, &Shape::same_in_lanes);
    operands.resize(std::max<std::size_t>(operands.size(), 2));
    const llvm::Type* type = instruction.getType();
    if (type->isIntOrPtrTy()) shape = linear_shape(instruction, operands[0], operands[1]);
    if (!shape && type->isIntegerTy()) shape = aligned_shape(instruction, operands[0], operands[1], width);
    if (!shape && llvm::isa<llvm::SelectInst>(instruction) && operands[0].stride == 0) {
      shape = either(operands[1], operands[2]);
    }
    if (!shape && same_in_lanes) shape = Shape{};
  }
  Shape result = shape.value_or(Shape{.varying = true});
  result.per_row = std::ranges::any_of(operands, &Shape::per_row);
  return result;
}

}  // namespace teracl::compiler
