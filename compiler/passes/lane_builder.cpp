#include "compiler/passes/lane_builder.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>

namespace teracl::compiler {

using llvm::Value;

constexpr unsigned kQuad = 4;

LaneBuilder::LaneBuilder(const llvm::Function& original, const Divergence& divergence, const LaneLayout& layout,
                         const VectorUnit& unit)
    : IRBuilder(original.getContext(), llvm::InstSimplifyFolder(original.getDataLayout())),
      divergence_(divergence),
      layout_(layout),
      unit_(unit),
      original_size_(original.getInstructionCount()) {}

unsigned LaneBuilder::rows_of(const Value* original) const { return shape_of(original).per_row ? layout_.rows : 1; }

llvm::VectorType* LaneBuilder::lanes_of(llvm::Type* type) const { return llvm::FixedVectorType::get(type, width()); }

llvm::SmallVector<llvm::Type*, 4> LaneBuilder::component_types(llvm::Type* type) {
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type)) {
    return llvm::SmallVector<llvm::Type*, 4>(vector->getNumElements(), vector->getElementType());
  }
  if (type->isStructTy()) return llvm::to_vector<4>(type->subtypes());
  if (type->isVoidTy()) return {};
  return {type};
}

void LaneBuilder::define(const Value* original, unsigned row, Components components) {
  values_[{original, row}] = std::move(components);
}

Value* LaneBuilder::lane_zero(Value* original, unsigned row) const {
  if (!llvm::isa<llvm::Instruction, llvm::Argument>(original)) return original;
  return values_.at({original, row % rows_of(original)}).front();
}

Components LaneBuilder::split(Value* value) {
  Components parts;
  llvm::Type* type = value->getType();
  for (unsigned index = 0, count = component_types(type).size(); index < count; ++index) {
    if (type->isVectorTy()) {
      parts.push_back(CreateExtractElement(value, index));
    } else {
      parts.push_back(type->isStructTy() ? CreateExtractValue(value, index) : value);
    }
  }
  return parts;
}

Components LaneBuilder::components(Value* original, unsigned row) {
  const Shape shape = shape_of(original);
  if (shape.varying) return values_.at({original, row % rows_of(original)});
  Value* first = lane_zero(original, row);
  if (shape.stride == 0) {
    Components parts = split(first);
    for (Value*& part : parts) part = CreateVectorSplat(width(), part);
    return parts;
  }
  if (first->getType()->isPointerTy()) return {CreatePtrAdd(first, steps(getInt32Ty(), shape.stride))};
  return {CreateAdd(CreateVectorSplat(width(), first), steps(first->getType(), shape.stride))};
}

Value* LaneBuilder::scalar_or_lanes(Value* original, unsigned row) {
  return shape_of(original).same_in_lanes() ? lane_zero(original, row) : lanes(original, row);
}

Value* LaneBuilder::extract_lane(Value* original, unsigned row, Value* lane) {
  if (shape_of(original).same_in_lanes()) return lane_zero(original, row);
  const Components parts = components(original, row);
  if (!original->getType()->isVectorTy()) return CreateExtractElement(parts.front(), lane);
  Value* vector = llvm::PoisonValue::get(original->getType());
  for (const auto [index, part] : llvm::enumerate(parts)) {
    vector = CreateInsertElement(vector, CreateExtractElement(part, lane), index);
  }
  return vector;
}

llvm::Constant* LaneBuilder::steps(llvm::Type* integer, std::int64_t stride) const {
  llvm::SmallVector<llvm::Constant*, 16> elements;
  for (unsigned lane = 0; lane < width(); ++lane) {
    const llvm::APInt step(64, stride * lane, true);
    elements.push_back(llvm::ConstantInt::get(integer, step.sextOrTrunc(integer->getIntegerBitWidth())));
  }
  return llvm::ConstantVector::get(elements);
}

Components LaneBuilder::cut_into_chunks(Value* elements) {
  Components chunks;
  const unsigned count = llvm::cast<llvm::FixedVectorType>(elements->getType())->getNumElements();
  for (unsigned first = 0; first < count; first += width()) {
    chunks.push_back(CreateShuffleVector(elements, llvm::createSequentialMask(first, width(), 0)));
  }
  return chunks;
}

// AVX2 shuffles two registers in one step only within their halves, each of which holds a quad of words.
bool LaneBuilder::moves_in_quads(const Components& vectors) const {
  return !unit_.has_mask_registers && width() == 2 * kQuad && vectors.size() % kQuad == 0 &&
         vectors.front()->getType()->getScalarSizeInBits() == 32;
}

// Transposes each half of each four vectors.
Components LaneBuilder::transpose_quads(const Components& vectors) {
  constexpr std::array<std::array<int, 8>, 2> kWords{{{0, 8, 1, 9, 4, 12, 5, 13}, {2, 10, 3, 11, 6, 14, 7, 15}}};
  constexpr std::array<std::array<int, 8>, 2> kPairs{{{0, 1, 8, 9, 4, 5, 12, 13}, {2, 3, 10, 11, 6, 7, 14, 15}}};
  Components transposed;
  for (unsigned first = 0; first < vectors.size(); first += kQuad) {
    for (const auto& words : kWords) {
      Value* upper = CreateShuffleVector(vectors[first], vectors[first + 1], words);
      Value* lower = CreateShuffleVector(vectors[first + 2], vectors[first + 3], words);
      for (const auto& pairs : kPairs) transposed.push_back(CreateShuffleVector(upper, lower, pairs));
    }
  }
  return transposed;
}

// Makes vectors whose quad `q`, counted through them all, is quad `source_of(q)` of those given.
Components LaneBuilder::move_quads(const Components& vectors, llvm::function_ref<unsigned(unsigned)> source_of) {
  Components moved;
  for (unsigned index = 0; index < vectors.size(); ++index) {
    const unsigned low = source_of(2 * index);
    const unsigned high = source_of((2 * index) + 1);
    llvm::SmallVector<int, 16> mask = llvm::createSequentialMask(low % 2 * kQuad, kQuad, 0);
    mask.append(llvm::createSequentialMask(width() + (high % 2 * kQuad), kQuad, 0));
    moved.push_back(CreateShuffleVector(vectors[low / 2], vectors[high / 2], mask));
  }
  return moved;
}

// Halving takes n log n shuffles of two vectors, where picking each result from all the inputs takes n squared.
Components LaneBuilder::interleave(const Components& components) {
  const unsigned count = components.size();
  if (count == 1) return components;
  if (moves_in_quads(components)) {
    // Each four transposed vectors hold four components of items 0 to 3 in their low halves, and of 4 to 7 above.
    return move_quads(transpose_quads(components), [&](unsigned quad) {
      const unsigned item = quad / (count / kQuad);
      return (2 * ((quad % (count / kQuad) * kQuad) + (item % kQuad))) + (item / kQuad);
    });
  }
  if (count % 2 != 0) {
    return cut_into_chunks(
        CreateShuffleVector(llvm::concatenateVectors(*this, components), llvm::createInterleaveMask(width(), count)));
  }
  std::array<Components, 2> halves;
  for (const auto [index, component] : llvm::enumerate(components)) halves.at(index % 2).push_back(component);
  const llvm::SmallVector<int> zipped = llvm::createInterleaveMask(width(), 2);
  Components chunks;
  for (const auto [even, odd] : llvm::zip_equal(interleave(halves[0]), interleave(halves[1]))) {
    chunks.push_back(CreateShuffleVector(even, odd, llvm::ArrayRef(zipped).take_front(width())));
    chunks.push_back(CreateShuffleVector(even, odd, llvm::ArrayRef(zipped).take_back(width())));
  }
  return chunks;
}

Components LaneBuilder::deinterleave(const Components& chunks) {
  const unsigned count = chunks.size();
  if (count == 1) return chunks;
  if (moves_in_quads(chunks)) {
    return transpose_quads(move_quads(chunks, [&](unsigned quad) {
      const unsigned item = (quad % 2 * kQuad) + (quad / 2 % kQuad);
      return (item * (count / kQuad)) + (quad / 2 / kQuad);
    }));
  }
  Components components;
  if (count % 2 != 0) {
    Value* elements = llvm::concatenateVectors(*this, chunks);
    for (unsigned index = 0; index < count; ++index) {
      components.push_back(CreateShuffleVector(elements, llvm::createStrideMask(index, count, width())));
    }
    return components;
  }
  std::array<Components, 2> halves;
  for (unsigned index = 0; index < count; ++index) {
    halves.at(index % 2).push_back(
        CreateShuffleVector(chunks[index & ~1U], chunks[index | 1U], llvm::createStrideMask(index % 2, 2, width())));
  }
  for (const auto [even, odd] : llvm::zip_equal(deinterleave(halves[0]), deinterleave(halves[1]))) {
    components.append({even, odd});
  }
  return components;
}

// Shuffles are cheap for whole words, and shifts for anything smaller.
Value* LaneBuilder::pack(const Components& components) {
  const unsigned bits = components.front()->getType()->getScalarSizeInBits();
  llvm::Type* type = lanes_of(getIntNTy(bits * components.size()));
  if (components.size() == 1) return CreateBitCast(components.front(), type);
  if (bits >= 32) return CreateBitCast(llvm::concatenateVectors(*this, interleave(components)), type);
  Components fields;
  for (const auto [index, component] : llvm::enumerate(components)) {
    fields.push_back(CreateShl(CreateZExt(CreateBitCast(component, lanes_of(getIntNTy(bits))), type), index * bits));
  }
  return CreateOr(fields);
}

Components LaneBuilder::unpack(Value* packed, llvm::Type* element) {
  const unsigned bits = element->getScalarSizeInBits();
  const unsigned count = packed->getType()->getScalarSizeInBits() / bits;
  if (bits >= 32) {
    return deinterleave(cut_into_chunks(CreateBitCast(packed, llvm::FixedVectorType::get(element, count * width()))));
  }
  Components components;
  for (unsigned index = 0; index < count; ++index) {
    Value* field = CreateTrunc(CreateLShr(packed, index * bits), lanes_of(getIntNTy(bits)));
    components.push_back(CreateBitCast(field, lanes_of(element)));
  }
  return components;
}

void LaneBuilder::set_masks(Masks masks, bool every_row_active) {
  masks_ = std::move(masks);
  every_row_active_ = every_row_active;
}

Value* LaneBuilder::mask_for(const llvm::Instruction& instruction, unsigned row) {
  return shape_of(&instruction).per_row ? masks_[row] : merged(masks_);
}

bool LaneBuilder::may_be_idle(const llvm::Instruction& instruction) const {
  return !every_row_active_ && rows_of(&instruction) > 1;
}

Value* LaneBuilder::merged(const Masks& masks) { return CreateOr(masks); }

bool LaneBuilder::is_full(const Value* mask) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(mask);
  return constant != nullptr && constant->isAllOnesValue();
}

llvm::BasicBlock* LaneBuilder::new_block() {
  return llvm::BasicBlock::Create(getContext(), "", GetInsertBlock()->getParent());
}

Components LaneBuilder::branch(Value* condition, llvm::function_ref<Components()> then,
                               llvm::function_ref<Components()> otherwise) {
  llvm::BasicBlock* then_block = new_block();
  llvm::BasicBlock* otherwise_block = new_block();
  llvm::BasicBlock* join = new_block();
  CreateCondBr(condition, then_block, otherwise_block);
  const auto emit_side = [&](llvm::BasicBlock*& block, llvm::function_ref<Components()> side) {
    SetInsertPoint(block);
    Components results = side ? side() : Components{};
    block = GetInsertBlock();
    CreateBr(join);
    return results;
  };
  Components results = emit_side(then_block, then);
  const Components other_results = emit_side(otherwise_block, otherwise);
  SetInsertPoint(join);
  for (const auto [result, other] : llvm::zip_equal(results, other_results)) {
    llvm::PHINode* phi = CreatePHI(result->getType(), 2);
    phi->addIncoming(result, then_block);
    phi->addIncoming(other, otherwise_block);
    result = phi;
  }
  return results;
}

llvm::Instruction* LaneBuilder::insert_copy(const llvm::Instruction& instruction,
                                            llvm::function_ref<Value*(Value*)> operand_for) {
  llvm::Instruction* copy = instruction.clone();
  for (llvm::Use& operand : copy->operands()) operand.set(operand_for(operand.get()));
  return Insert(copy);
}

Components LaneBuilder::for_each_lane(llvm::Instruction& instruction, unsigned row) {
  Value* active = mask_bits(mask_for(instruction, row));
  Components zeros;
  for (llvm::Type* type : component_types(instruction.getType())) {
    zeros.push_back(llvm::Constant::getNullValue(lanes_of(type)));
  }
  const auto emit_loop = [&] {
    llvm::BasicBlock* before = GetInsertBlock();
    llvm::BasicBlock* loop = new_block();
    CreateBr(loop);
    SetInsertPoint(loop);
    const auto carry = [&](Value* initial) {
      llvm::PHINode* phi = CreatePHI(initial->getType(), 2);
      phi->addIncoming(initial, before);
      return phi;
    };
    llvm::PHINode* remaining = carry(active);
    const auto gathered = llvm::map_to_vector(zeros, carry);
    // Simplifying would reason from phis that still lack their second value.
    llvm::IRBuilder<> plain(loop);
    Value* lane =
        plain.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, plain.CreateZExt(remaining, getInt32Ty()), getTrue());
    Components results =
        split(insert_copy(instruction, [&](Value* operand) { return extract_lane(operand, row, lane); }));
    for (const auto [result, phi] : llvm::zip_equal(results, gathered)) {
      result = plain.CreateInsertElement(phi, result, lane);
      phi->addIncoming(result, loop);
    }
    Value* rest = plain.CreateAnd(remaining, plain.CreateSub(remaining, getIntN(width(), 1)));
    remaining->addIncoming(rest, loop);
    llvm::BasicBlock* after = new_block();
    CreateCondBr(plain.CreateIsNull(rest), after, loop);
    SetInsertPoint(after);
    return results;
  };
  if (!may_be_idle(instruction)) return emit_loop();
  return branch(CreateIsNotNull(active), emit_loop, [&] { return zeros; });
}

}  // namespace teracl::compiler
