// Widens the instructions that do not touch memory. They run in inactive lanes too, on whatever those hold.
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include <numeric>

#include "compiler/error.h"
#include "compiler/passes/lane_builder.h"

namespace teracl::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

Value* compute_lane_zero(LaneBuilder& builder, Instruction& instruction, unsigned row) {
  const auto operand_for = [&](Value* operand) { return builder.lane_zero(operand, row); };
  const auto is_uniform = [&](Value* operand) { return builder.shape_of(operand).uniform(); };
  if (llvm::all_of(instruction.operands(), is_uniform)) return builder.insert_copy(instruction, operand_for);

  // Lane 0 may be inactive, and then what the flags promise of the operands does not hold for it.
  if (const auto* bits = llvm::dyn_cast<llvm::PossiblyDisjointInst>(&instruction); bits && bits->isDisjoint()) {
    return builder.CreateAdd(operand_for(bits->getOperand(0)), operand_for(bits->getOperand(1)));
  }
  Instruction* copy = builder.insert_copy(instruction, operand_for);
  copy->dropPoisonGeneratingAnnotations();
  copy->dropUBImplyingAttrsAndMetadata();
  return copy;
}

Components widen_call(LaneBuilder& builder, llvm::CallInst& call, unsigned row) {
  const llvm::Intrinsic::ID id = call.getIntrinsicID();
  if (!llvm::isTriviallyVectorizable(id) || call.getType()->isStructTy()) return builder.for_each_lane(call, row);
  llvm::SmallVector<Value*, 3> arguments;
  for (const auto [index, argument] : llvm::enumerate(call.args())) {
    const bool stays_scalar = llvm::isVectorIntrinsicWithScalarOpAtArg(id, index, nullptr);
    if (stays_scalar && !builder.shape_of(argument).same_in_lanes()) return builder.for_each_lane(call, row);
    arguments.push_back(stays_scalar ? builder.lane_zero(argument, row) : builder.lanes(argument, row));
  }
  const llvm::FMFSource flags = llvm::isa<llvm::FPMathOperator>(call) ? llvm::FMFSource(&call) : llvm::FMFSource();
  return {builder.CreateIntrinsic(builder.lanes_of(call.getType()), id, arguments, flags)};
}

Components widen_bit_cast(LaneBuilder& builder, const Instruction& cast, unsigned row) {
  const Components from = builder.components(cast.getOperand(0), row);
  llvm::Type* element = cast.getType()->getScalarType();
  const unsigned from_bits = cast.getOperand(0)->getType()->getScalarSizeInBits();
  const unsigned to_bits = element->getScalarSizeInBits();
  // The fewest components of the operand that make whole ones of the result.
  const unsigned together = std::lcm(from_bits, to_bits) / from_bits;
  Components result;
  for (const auto* first = from.begin(); first != from.end(); first += together) {
    result.append(builder.unpack(builder.pack({first, first + together}), element));
  }
  return result;
}

// An index past the end gives poison, for which any element will do.
unsigned element_index(const Value* index, const Components& components) {
  return llvm::cast<llvm::ConstantInt>(index)->getLimitedValue(components.size() - 1);
}

// One shuffle of words, where converting takes an instruction for each register and another to join them. The high half
// of a product is left for LLVM to find.
Value* widen_truncation(LaneBuilder& builder, Instruction& truncation, unsigned row) {
  namespace match = llvm::PatternMatch;
  Value* source = truncation.getOperand(0);
  Value* unshifted = nullptr;
  std::uint64_t shift = 0;
  if (!match::match(source, match::m_LShr(match::m_Value(unshifted), match::m_ConstantInt(shift))) || shift < 32 ||
      shift >= 64 || !source->getType()->isIntegerTy(64) || !truncation.getType()->isIntegerTy(32) ||
      match::match(unshifted, match::m_Mul(match::m_ZExtOrSExt(match::m_Value()), match::m_Value()))) {
    return nullptr;
  }
  return builder.CreateLShr(builder.unpack(builder.lanes(unshifted, row), truncation.getType()).back(), shift - 32);
}

Value* widen_elementwise(LaneBuilder& builder, Instruction& instruction, unsigned row) {
  const bool is_address = llvm::isa<llvm::GetElementPtrInst>(instruction);
  const bool is_select = llvm::isa<llvm::SelectInst>(instruction);
  Instruction* copy = instruction.clone();
  bool has_lanes = false;
  for (llvm::Use& operand : llvm::reverse(copy->operands())) {
    // Only the first operand may stay scalar: a condition, or the base that lets a gather use narrow indices.
    const bool may_stay_scalar = operand.getOperandNo() == 0 && has_lanes && (is_address || is_select);
    operand.set(may_stay_scalar ? builder.scalar_or_lanes(operand, row) : builder.lanes(operand, row));
    has_lanes = true;
  }
  copy->mutateType(builder.lanes_of(instruction.getType()));
  copy->dropUnknownNonDebugMetadata();
  return builder.Insert(copy);
}

}  // namespace

Components widen_arithmetic(LaneBuilder& builder, Instruction& instruction, unsigned row) {
  if (!builder.shape_of(&instruction).varying) return {compute_lane_zero(builder, instruction, row)};

  switch (instruction.getOpcode()) {
    case Instruction::Call: return widen_call(builder, llvm::cast<llvm::CallInst>(instruction), row);
    case Instruction::BitCast: return widen_bit_cast(builder, instruction, row);
    case Instruction::ExtractValue: {
      const unsigned field = llvm::cast<llvm::ExtractValueInst>(instruction).getIndices().front();
      return {builder.components(instruction.getOperand(0), row)[field]};
    }
    case Instruction::ExtractElement: {
      const Components vector = builder.components(instruction.getOperand(0), row);
      return {vector[element_index(instruction.getOperand(1), vector)]};
    }
    case Instruction::InsertElement: {
      Components vector = builder.components(instruction.getOperand(0), row);
      vector[element_index(instruction.getOperand(2), vector)] = builder.lanes(instruction.getOperand(1), row);
      return vector;
    }
    case Instruction::Trunc:
      if (Value* high = widen_truncation(builder, instruction, row)) return {high};
      break;
    default: break;
  }
  if (!llvm::VectorType::isValidElementType(instruction.getType())) {
    throw CompileError(std::string("cannot run '") + instruction.getOpcodeName() + "' of this type in SIMD lanes");
  }
  if (instruction.isIntDivRem()) return widen_division(builder, instruction, row);
  return {widen_elementwise(builder, instruction, row)};
}

}  // namespace teracl::compiler
