#include <numeric>

#include "compiler/spirv/translation.h"

namespace teracl::compiler::spirv {
namespace {

using llvm::Value;

std::uint64_t part_count(const llvm::Type* type) {
  if (type->isStructTy()) return type->getStructNumElements();
  if (type->isArrayTy()) return type->getArrayNumElements();
  return type->isVectorTy() ? lanes_of(type) : 0;
}

llvm::Type* part_type(Translation& t, llvm::Type* type, std::uint32_t index) {
  t.require(index < part_count(type), "an index is out of bounds");
  return type->getContainedType(type->isStructTy() ? index : 0);
}

Value* extract(Translation& t, Value* composite, Words path) {
  for (const std::uint32_t index : path) {
    part_type(t, composite->getType(), index);
    composite = composite->getType()->isVectorTy() ? t.builder.CreateExtractElement(composite, index)
                                                   : t.builder.CreateExtractValue(composite, index);
  }
  return composite;
}

Value* insert_part(Translation& t, Value* composite, Value* part, std::uint32_t index) {
  t.require(part->getType() == part_type(t, composite->getType(), index), "a part has the wrong type");
  return composite->getType()->isVectorTy() ? t.builder.CreateInsertElement(composite, part, index)
                                            : t.builder.CreateInsertValue(composite, part, index);
}

Value* insert(Translation& t, Value* composite, Value* part, Words path) {
  t.require(!path.empty(), "it has no index");
  if (path.size() > 1) part = insert(t, extract(t, composite, path.first(1)), part, path.subspan(1));
  return insert_part(t, composite, part, path[0]);
}

Value* construct(Translation& t, const Instruction& in) {
  llvm::Type* type = t.data_type(in.type);
  Value* composite = llvm::PoisonValue::get(type);
  std::uint32_t next = 0;
  for (const Id id : in.operands) {
    Value* part = t.value(id);
    if (type->isVectorTy() && part->getType()->isVectorTy()) {
      for (std::uint64_t lane = 0; lane < lanes_of(part->getType()); ++lane) {
        composite = insert_part(t, composite, t.builder.CreateExtractElement(part, lane), next++);
      }
    } else {
      composite = insert_part(t, composite, part, next++);
    }
  }
  t.require(next == part_count(type), "it has too few constituents");
  return composite;
}

Value* vector(Translation& t, Id id) {
  Value* value = t.value(id);
  t.require(value->getType()->isVectorTy(), "an operand is not a vector");
  return value;
}

Value* shuffle(Translation& t, const Instruction& in) {
  constexpr std::uint32_t kUndefinedLane = 0xffffffff;
  Value* first = vector(t, in[0]);
  Value* second = vector(t, in[1]);
  t.require(first->getType()->getScalarType() == second->getType()->getScalarType() && in.size() > 2,
            "its operands do not fit together");
  const unsigned first_lanes = lanes_of(first->getType());
  const unsigned second_lanes = lanes_of(second->getType());
  // LLVM shuffles only vectors of one length.
  const unsigned lanes = std::max(first_lanes, second_lanes);
  const auto pad = [&](Value* value, unsigned used) {
    llvm::SmallVector<int> mask(lanes, llvm::PoisonMaskElem);
    std::iota(mask.begin(), mask.begin() + used, 0);
    return used == lanes ? value : t.builder.CreateShuffleVector(value, mask);
  };
  llvm::SmallVector<int> mask;
  for (const std::uint32_t lane : in.from(2)) {
    t.require(lane == kUndefinedLane || lane < first_lanes + second_lanes, "a component is out of bounds");
    // An undefined lane is any value, which LLVM's poison is not: it would spread through a bitcast of the vector.
    mask.push_back(lane == kUndefinedLane ? 0 : lane < first_lanes ? lane : lane - first_lanes + lanes);
  }
  first = pad(first, first_lanes);
  return t.builder.CreateShuffleVector(first, pad(second, second_lanes), mask);
}

Value* insert_dynamic(Translation& t, const Instruction& in) {
  Value* target = vector(t, in[0]);
  return t.builder.CreateInsertElement(target, t.value(in[1], target->getType()->getScalarType()), t.integer(in[2]));
}

// Between types that differ in name or packing, at any depth.
Value* copy_logically(Translation& t, Value* value, llvm::Type* type, std::uint64_t& budget) {
  if (value->getType() == type) return value;
  t.require(type->isAggregateType() && part_count(type) == part_count(value->getType()), "its types do not match");
  Value* copy = llvm::PoisonValue::get(type);
  for (std::uint32_t index = 0; index < part_count(type); ++index) {
    if (budget-- == 0) t.unsupported("a logical copy of so many members");
    Value* part = copy_logically(t, extract(t, value, {&index, 1}), part_type(t, type, index), budget);
    copy = insert_part(t, copy, part, index);
  }
  return copy;
}

}  // namespace

llvm::Value* translate_composite(Translation& t, const Instruction& in) {
  switch (in.op) {
    case spv::OpCompositeExtract: {
      Value* size = builtin_dimension(t, in[0], t.builder.getInt32(in[1]));
      return size != nullptr ? size : extract(t, t.value(in[0]), in.from(1));
    }
    case spv::OpCompositeInsert: return insert(t, t.value(in[1]), t.value(in[0]), in.from(2));
    case spv::OpCompositeConstruct: return construct(t, in);
    case spv::OpVectorShuffle: return shuffle(t, in);
    case spv::OpVectorExtractDynamic: {
      Value* size = builtin_dimension(t, in[0], t.integer(in[1]));
      return size != nullptr ? size : t.builder.CreateExtractElement(vector(t, in[0]), t.integer(in[1]));
    }
    case spv::OpVectorInsertDynamic: return insert_dynamic(t, in);
    case spv::OpUndef: return llvm::UndefValue::get(t.data_type(in.type));
    case spv::OpExpectKHR:
    case spv::OpCopyObject: t.entry(in.result).sampler = t.entry(in[0]).sampler; return t.value(in[0]);
    case spv::OpCopyLogical: {
      std::uint64_t budget = 1 << 16;
      return copy_logically(t, t.value(in[0]), t.data_type(in.type), budget);
    }
    default: return nullptr;
  }
}

}  // namespace teracl::compiler::spirv
