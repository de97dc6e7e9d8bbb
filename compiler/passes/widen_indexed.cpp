#include "compiler/passes/widen_indexed.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/passes/widen_lookups.h"

namespace teracl::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr std::int64_t kPageBytes = 4096;
constexpr std::int64_t kWordBytes = 4;
constexpr std::int64_t kLargestLookupScale = 16;

// What an index is likely to do from lane to lane, judging by how it is computed.
enum class IndexKind : std::uint8_t {
  Clamped,    // Count up, but at an edge.
  Resampled,  // Count up, or stay close together.
  Scaled,     // Go up by a factor that is not known, such as a number of channels or the length of a row.
  Irregular,  // Anything, since it comes from memory.
};

IndexKind kind_of_index(const LaneBuilder& builder, const Value* index) {
  constexpr std::size_t kLargestExpression = 48;
  IndexKind kind = IndexKind::Clamped;
  llvm::SmallSetVector<const Value*, 16> parts;
  parts.insert(index);
  for (std::size_t next = 0; next < parts.size(); ++next) {
    const auto* instruction = llvm::dyn_cast<Instruction>(parts[next]);
    if (instruction == nullptr || !builder.shape_of(instruction).varying) continue;
    if (parts.size() > kLargestExpression || instruction->mayReadFromMemory()) return IndexKind::Irregular;
    for (const Value* operand : instruction->operands()) {
      if (instruction->getOpcode() == Instruction::Mul && builder.shape_of(operand).stride != 0)
        kind = IndexKind::Scaled;
      parts.insert(operand);
    }
    constexpr std::array kResampling{Instruction::UDiv, Instruction::SDiv, Instruction::LShr, Instruction::AShr,
                                     Instruction::And};
    if (llvm::is_contained(kResampling, instruction->getOpcode()) || instruction->getType()->isFloatingPointTy()) {
      kind = std::max(kind, IndexKind::Resampled);
    }
  }
  return kind;
}

class IndexedAccess {
 public:
  IndexedAccess(LaneBuilder& builder, Instruction& access, unsigned row, const Indexed& address,
                llvm::function_ref<Components(const Addresses&)> transfer)
      : builder_(builder),
        access_(access),
        row_(row),
        address_(address),
        transfer_(transfer),
        type_(llvm::getLoadStoreType(&access)),
        bytes_(access.getDataLayout().getTypeStoreSize(type_)),
        mask_(builder.mask_for(access, row)),
        base_(builder.lane_zero(address.base, row)),
        indices_(builder.CreateFreeze(builder.lanes(address.index, row))),
        first_index_(builder.CreateExtractElement(indices_, std::uint64_t{0})),
        may_read_more_(llvm::isa<llvm::LoadInst>(access) && !access.isVolatile() && !type_->isPtrOrPtrVectorTy() &&
                       address.index->getType()->isIntegerTy(32) && address.scale != 0 &&
                       address.scale <= kLargestLookupScale && (bytes_ <= kWordBytes || bytes_ == 8)) {}

  Components widen() {
    const IndexKind kind = kind_of_index(builder_, address_.index);
    if (may_read_more_ && (kind == IndexKind::Irregular || fits_a_register())) return from_table();
    if (kind == IndexKind::Irregular) return gather();
    const auto apart = [&] {
      return may_read_more_ && kind != IndexKind::Clamped ? from_window(kind == IndexKind::Scaled ? 4 : 2) : gather();
    };
    if (address_.scale == 0 || bytes_ % address_.scale != 0) return apart();
    Value* counting =
        builder_.CreateAdd(first_indices(), builder_.steps(first_index_->getType(), bytes_ / address_.scale));
    return builder_.branch(is_any_active(builder_.CreateICmpNE(indices_, counting)), apart,
                           [&] { return transfer_({first_address(), bytes_}); });
  }

 private:
  Value* constant(std::int64_t value) { return llvm::ConstantInt::getSigned(indices_->getType(), value); }
  Value* first_indices() { return builder_.CreateVectorSplat(builder_.width(), first_index_); }
  Value* is_any_active(Value* lanes) { return builder_.any(builder_.CreateAnd(mask_, lanes)); }
  Value* displaced(Value* pointer) { return builder_.CreatePtrAdd(pointer, builder_.getInt64(address_.displacement)); }
  Value* first_address() { return displaced(builder_.CreateGEP(address_.unit, base_, first_index_)); }
  Value* offsets_of(Value* indices) { return builder_.CreateMul(indices, constant(address_.scale)); }

  // `packed` has the value in the low bytes of each lane.
  Components unpacked(Value* packed) {
    Components components = builder_.unpack(packed, type_->getScalarType());
    components.truncate(LaneBuilder::component_types(type_).size());
    return components;
  }

  // Units gather only whole words. Each lane reads one that reaches into no aligned word which its own bytes do not.
  Components gather() {
    // Before AVX-512, a gather is no quicker than one plain load for each lane.
    const bool pays = bytes_ == 3 ? builder_.unit().has_gather : builder_.unit().has_scatter;
    if (!may_read_more_ || bytes_ >= kWordBytes || !pays) return transfer_({});
    Value* start = displaced(base_);
    Value* offsets = offsets_of(indices_);
    Value* low_bits =
        builder_.CreateVectorSplat(builder_.width(), builder_.CreatePtrToInt(start, builder_.getInt32Ty()));
    Value* before = builder_.CreateBinaryIntrinsic(
        llvm::Intrinsic::umin, builder_.CreateAnd(builder_.CreateAdd(low_bits, offsets), kWordBytes - 1),
        constant(kWordBytes - bytes_));
    Value* words = builder_.CreateMaskedGather(indices_->getType(),
                                               builder_.CreatePtrAdd(start, builder_.CreateSub(offsets, before)),
                                               llvm::Align(1), mask_, constant(0));
    return unpacked(builder_.CreateLShr(words, builder_.CreateShl(before, 3)));
  }

  Components looked_up(Value* start, std::int64_t bytes, Value* offsets) {
    return unpacked(look_up(builder_, start, bytes, offsets, bytes_));
  }

  [[nodiscard]] bool is_short(std::uint64_t bytes) const { return bytes <= longest_lookup(builder_); }

  struct IndexParts {
    Value* shared;  // By the lanes. It may be null.
    Value* own;
  };

  [[nodiscard]] IndexParts split_index() const {
    using namespace llvm::PatternMatch;
    Value* left = nullptr;
    Value* right = nullptr;
    if (match(address_.index, m_AddLike(m_Value(left), m_Value(right)))) {
      if (builder_.shape_of(left).same_in_lanes()) return {left, right};
      if (builder_.shape_of(right).same_in_lanes()) return {right, left};
    }
    return {nullptr, address_.index};
  }

  // How far the lanes' own parts can reach.
  [[nodiscard]] std::uint64_t table_bytes(const IndexParts& parts) const {
    const std::uint64_t most = llvm::computeKnownBits(parts.own, access_.getDataLayout()).getMaxValue().getZExtValue();
    return llvm::alignTo(most * address_.scale + bytes_, kWordBytes);
  }

  // One permute then does it, which is quicker than testing what the indices do.
  [[nodiscard]] bool fits_a_register() const {
    const std::uint64_t bytes = table_bytes(split_index());
    return address_.scale % bytes_ == 0 && bytes <= builder_.width() * std::uint64_t{kWordBytes} && is_short(bytes);
  }

  // For a small constant array, or lanes whose indices are known to differ by little.
  Components from_table() {
    if (address_.scale % bytes_ != 0) return gather();
    const llvm::DataLayout& layout = access_.getDataLayout();
    if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(address_.base)) {
      const std::int64_t bytes = layout.getTypeStoreSize(variable->getValueType());
      if (bytes != 0 && bytes % kWordBytes == 0 && address_.displacement % bytes_ == 0 && is_short(bytes)) {
        return looked_up(base_, bytes, builder_.CreateAdd(offsets_of(indices_), constant(address_.displacement)));
      }
    }
    const IndexParts parts = split_index();
    const std::int64_t bytes = table_bytes(parts);
    if (!is_short(bytes)) return gather();
    Value* shared =
        parts.shared != nullptr ? builder_.CreateFreeze(builder_.lane_zero(parts.shared, row_)) : builder_.getInt32(0);
    Value* start = displaced(builder_.CreateGEP(address_.unit, base_, shared));
    Value* offsets = offsets_of(builder_.CreateFreeze(builder_.lanes(parts.own, row_)));
    return builder_.branch(
        may_read(builder_, access_, row_, start, bytes), [&] { return looked_up(start, bytes, offsets); },
        [&] { return gather(); });
  }

  // For indices that all lie in the `span` rows of elements from the first lane's.
  Components from_window(std::int64_t span) {
    const std::int64_t bytes = std::min<std::int64_t>(span * std::max(bytes_, kWordBytes), 16) * builder_.width();
    if (!is_short(bytes)) return gather();
    Value* distances = builder_.CreateSub(indices_, first_indices());
    Value* offsets = offsets_of(distances);
    Value* strays = builder_.CreateICmpUGT(distances, constant((bytes - bytes_) / address_.scale));
    if (llvm::isPowerOf2_64(bytes_) && address_.scale % bytes_ != 0) {
      strays = builder_.CreateOr(strays, builder_.CreateIsNotNull(builder_.CreateAnd(offsets, bytes_ - 1)));
    }
    Value* start = first_address();
    return builder_.branch(
        builder_.CreateAnd(builder_.CreateNot(is_any_active(strays)), may_read(builder_, access_, row_, start, bytes)),
        [&] { return looked_up(start, bytes, offsets); }, [&] { return gather(); });
  }

  LaneBuilder& builder_;
  Instruction& access_;
  unsigned row_;
  const Indexed& address_;
  llvm::function_ref<Components(const Addresses&)> transfer_;
  llvm::Type* type_;
  std::int64_t bytes_;
  Value* mask_;
  Value* base_;
  Value* indices_;
  Value* first_index_;
  bool may_read_more_;  // It is a plain load of little, so reading the bytes around it does no harm.
};

}  // namespace

std::optional<Indexed> Indexed::of(const Value& address, const llvm::DataLayout& layout) {
  llvm::APInt displacement(layout.getIndexTypeSizeInBits(address.getType()), 0);
  const auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(
      address.stripAndAccumulateConstantOffsets(layout, displacement, /*AllowNonInbounds=*/true));
  if (step == nullptr || step->getNumIndices() != 1 || step->getType() != address.getType()) return std::nullopt;
  return Indexed{.base = step->getOperand(0),
                 .index = step->getOperand(1),
                 .unit = step->getSourceElementType(),
                 .scale = static_cast<std::int64_t>(layout.getTypeAllocSize(step->getSourceElementType())),
                 .displacement = displacement.getSExtValue()};
}

Value* may_read(LaneBuilder& builder, const Instruction& load, unsigned row, Value* start, std::int64_t bytes) {
  Value* offset =
      builder.CreateAnd(builder.CreatePtrToInt(builder.CreateFreeze(start), builder.getInt64Ty()), kPageBytes - 1);
  Value* is_safe = builder.CreateICmpSLE(offset, builder.getInt64(kPageBytes - bytes));
  return builder.may_be_idle(load) ? builder.CreateAnd(is_safe, builder.any(builder.mask_for(load, row))) : is_safe;
}

Components widen_indexed(LaneBuilder& builder, Instruction& access, unsigned row, const Indexed& address,
                         llvm::function_ref<Components(const Addresses&)> transfer) {
  return IndexedAccess(builder, access, row, address, transfer).widen();
}

}  // namespace teracl::compiler
