// Widens loads and stores. No byte is changed on behalf of an inactive lane, and none is read from a page that no
// active lane reads.
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

#include "compiler/kernel_info.h"
#include "compiler/passes/widen_indexed.h"

namespace teracl::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

// Items further apart than this many elements are quicker gathered than loaded whole and shuffled.
constexpr std::int64_t kWidestShuffledStride = 4;

// One row of one load or store. Its functions take the components to store and return those loaded.
class Access {
 public:
  Access(LaneBuilder& builder, Instruction& instruction, unsigned row)
      : builder_(builder),
        instruction_(instruction),
        layout_(instruction.getDataLayout()),
        row_(row),
        is_store_(llvm::isa<llvm::StoreInst>(instruction)),
        pointer_(llvm::getLoadStorePointerOperand(&instruction)),
        type_(llvm::getLoadStoreType(&instruction)),
        mask_(builder.mask_for(instruction, row)),
        in_memory_order_(instruction.hasMetadata(kInMemoryOrder)) {}

  Components widen() {
    const Shape address = builder_.shape_of(pointer_);
    if (address.same_in_lanes()) return is_store_ ? store_once() : load_once();
    const std::uint64_t bits = layout_.getTypeSizeInBits(type_->getScalarType());
    if (bits < 8 || bits > 64 || !llvm::isPowerOf2_64(bits)) return builder_.for_each_lane(instruction_, row_);
    if (is_store_ && row_ == 0 && bits >= 32 && builder_.width() >= 4) keep_rows_interleaved();
    if (address.varying) return by_index();
    return transfer({builder_.lane_zero(pointer_, row_), address.stride});
  }

 private:
  [[nodiscard]] std::int64_t bytes_of(llvm::Type* type) const { return layout_.getTypeStoreSize(type); }
  [[nodiscard]] llvm::Align alignment_of(llvm::Type* element) const {
    // No more than the spare memory has, or than a buffer that borrows the host's memory is likely to have.
    return std::min(llvm::commonAlignment(llvm::getLoadStoreAlignment(&instruction_), bytes_of(element)),
                    llvm::Align(8));
  }
  Value* advance(Value* address, std::int64_t bytes) {
    return builder_.CreatePtrAdd(address, builder_.getInt64(bytes));
  }
  Value* spare_address() { return builder_.CreateAddrSpaceCast(builder_.spare_address(), pointer_->getType()); }

  // A store may branch, and LLVM would then put off all the arithmetic of each later row until its own store.
  void keep_rows_interleaved() {
    Value* stored = instruction_.getOperand(0);
    if (!builder_.shape_of(stored).varying || (LaneBuilder::is_full(mask_) && !instruction_.hasMetadata(kPastCaches)))
      return;
    for (unsigned row = 1; row < builder_.rows_of(stored); ++row) {
      for (Value* component : builder_.components(stored, row))
        builder_.CreateIntrinsic(llvm::Intrinsic::fake_use, {}, {component});
    }
  }

  // Choosing the base and masking the index leaves only the masking inside a loop.
  Value* spare_if_idle(Value* address) {
    Value* is_active = builder_.any(mask_);
    const std::optional<Indexed> indexed = Indexed::of(*address, layout_);
    if (!indexed) return builder_.CreateSelect(is_active, address, spare_address());
    Value* base = builder_.CreateSelect(is_active, advance(indexed->base, indexed->displacement), spare_address());
    Value* index = builder_.CreateFreeze(indexed->index);
    Value* keep = builder_.CreateSExt(is_active, index->getType());
    return builder_.CreateGEP(indexed->unit, base, builder_.CreateAnd(index, keep));
  }

  Components load_once() {
    Value* address = builder_.lane_zero(pointer_, row_);
    if (builder_.may_be_idle(instruction_)) address = spare_if_idle(address);
    const auto load = [&](llvm::Type* type, std::int64_t offset) {
      llvm::LoadInst* loaded =
          builder_.CreateAlignedLoad(type, advance(address, offset), alignment_of(type), instruction_.isVolatile());
      loaded->copyMetadata(instruction_,
                           {llvm::LLVMContext::MD_invariant_load, builder_.getContext().getMDKindID(kUnchanging)});
      return loaded;
    };
    auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type_);
    if (vector == nullptr || type_->getScalarSizeInBits() < 32) return {load(type_, 0)};
    // Each element can then go from memory straight to all lanes, without a shuffle.
    Value* elements = llvm::PoisonValue::get(type_);
    for (unsigned index = 0; index < vector->getNumElements(); ++index) {
      llvm::Type* element = vector->getElementType();
      elements = builder_.CreateInsertElement(elements, load(element, index * bytes_of(element)), index);
    }
    return {elements};
  }

  // Items that store to one address either agree or race, so any active one may win.
  Components store_once() {
    const auto store = [&] {
      Value* bits = builder_.CreateZExt(builder_.mask_bits(mask_), builder_.getInt32Ty());
      Value* lane = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, bits, builder_.getTrue());
      builder_.insert_copy(instruction_, [&](Value* operand) { return builder_.extract_lane(operand, row_, lane); });
      return Components{};
    };
    return builder_.may_be_idle(instruction_) ? builder_.branch(builder_.any(mask_), store) : store();
  }

  Components by_index() {
    const std::optional<Indexed> address = Indexed::of(*pointer_, layout_);
    if (!address || !builder_.shape_of(address->base).same_in_lanes()) return transfer({});
    return widen_indexed(builder_, instruction_, row_, *address,
                         [&](const Addresses& addresses) { return transfer(addresses); });
  }

  Value* each_address(const Addresses& addresses) {
    if (addresses.first == nullptr) return builder_.lanes(pointer_, row_);
    return builder_.CreatePtrAdd(addresses.first, builder_.steps(builder_.getInt32Ty(), addresses.stride));
  }

  Components transfer(const Addresses& addresses) {
    llvm::Type* element = type_->getScalarType();
    const std::int64_t bytes = bytes_of(type_);
    const auto count = static_cast<unsigned>(bytes / bytes_of(element));
    const Components values = is_store_ ? builder_.components(instruction_.getOperand(0), row_) : Components{};

    const bool overlaps = addresses.first != nullptr && std::abs(addresses.stride) < bytes;
    if (count > 1 && overlaps && addresses.stride % bytes_of(element) == 0) {
      Components loaded;
      for (unsigned index = 0; index < count; ++index) {
        loaded.append(transfer({advance(addresses.first, index * bytes_of(element)), addresses.stride}, element, 1,
                               is_store_ ? Components{values[index]} : values));
      }
      return loaded;
    }
    if (count == 1 || bytes > 8 || !llvm::isPowerOf2_64(bytes) || in_memory_order_)
      return transfer(addresses, element, count, values);
    // A short vector moves as one integer.
    const Components packed =
        transfer(addresses, builder_.getIntNTy(bytes * 8), 1, is_store_ ? Components{builder_.pack(values)} : values);
    return is_store_ ? packed : builder_.unpack(packed.front(), element);
  }

  Components transfer(const Addresses& addresses, llvm::Type* element, unsigned count, const Components& values) {
    const VectorUnit& unit = builder_.unit();
    if (addresses.first != nullptr && addresses.stride % bytes_of(element) == 0) {
      const std::int64_t stride = addresses.stride / bytes_of(element);
      if (stride == -1 && count == 1) return reversed(addresses.first, element, values);
      if (stride == 1 && count == 1 && instruction_.hasMetadata(kInterleaved) && !unit.has_mask_registers)
        return whole_row(addresses.first, element, values);
      // A store that leaves gaps needs masks even when every lane is active.
      const std::int64_t widest = is_store_ && unit.has_slow_masked_stores
                                      ? count
                                      : std::max<std::int64_t>(kWidestShuffledStride, 2 * std::int64_t{count});
      if (stride >= count && stride <= widest) return strided(addresses.first, stride, element, count, values);
    }
    if (count > 1 || bytes_of(element) < 4 || !(is_store_ ? unit.has_scatter : unit.has_gather)) {
      return lane_by_lane(addresses, element, count, values);
    }
    Value* pointers = each_address(addresses);
    if (is_store_) {
      builder_.CreateMaskedScatter(values.front(), pointers, alignment_of(element), mask_);
      return {};
    }
    llvm::VectorType* type = builder_.lanes_of(element);
    return {
        builder_.CreateMaskedGather(type, pointers, alignment_of(element), mask_, llvm::Constant::getNullValue(type))};
  }

  // One vector's worth of consecutive elements. `value` is null for a load, and so is the result for a store.
  Value* consecutive(Value* address, llvm::Type* element, Value* mask, Value* value) {
    llvm::VectorType* type = builder_.lanes_of(element);
    const llvm::Align alignment = alignment_of(element);
    if (LaneBuilder::is_full(mask)) {
      if (!is_store_) return builder_.CreateAlignedLoad(type, address, alignment, instruction_.isVolatile());
      builder_.CreateAlignedStore(value, address, alignment, instruction_.isVolatile());
    } else {
      if (!is_store_)
        return builder_.CreateMaskedLoad(type, address, alignment, mask, llvm::Constant::getNullValue(type));
      builder_.CreateMaskedStore(value, address, alignment, mask);
    }
    return nullptr;
  }

  // The idle lanes' elements are there to be read, and to be written back as they were.
  Components whole_row(Value* first, llvm::Type* element, const Components& values) {
    if (builder_.may_be_idle(instruction_)) first = spare_if_idle(first);
    const auto load = [&](bool is_volatile) {
      return builder_.CreateAlignedLoad(builder_.lanes_of(element), first, alignment_of(element), is_volatile);
    };
    if (!is_store_) return {load(instruction_.isVolatile())};
    Value* row = values.front();
    // Were this load not volatile, LLVM would make a masked store of it all again.
    if (!LaneBuilder::is_full(mask_)) row = builder_.CreateSelect(mask_, row, load(/*is_volatile=*/true));
    builder_.CreateAlignedStore(row, first, alignment_of(element), instruction_.isVolatile());
    return {};
  }

  Value* has_zero_bits(Value* address, std::int64_t bytes) {
    return builder_.CreateIsNull(
        builder_.CreateAnd(builder_.CreatePtrToInt(address, builder_.getInt64Ty()), bytes - 1));
  }

  // Each item's elements start `stride` elements after those of the one before. A guard seldom turns any lane off, and
  // a mask is slow or missing on most units, so an access without one is chosen at run time.
  Components strided(Value* first, unsigned stride, llvm::Type* element, unsigned count, const Components& values) {
    const unsigned width = builder_.width();
    const std::int64_t chunk_bytes = width * bytes_of(element);
    const bool has_masks = bytes_of(element) >= builder_.unit().narrowest_masked_element;
    Components chunks = values;
    chunks.resize(stride, is_store_ ? llvm::PoisonValue::get(builder_.lanes_of(element)) : nullptr);
    if (is_store_ && !in_memory_order_) chunks = builder_.interleave(chunks);

    const auto move = [&](auto move_chunk) {
      Components moved;
      for (const auto [index, chunk] : llvm::enumerate(chunks)) {
        moved.push_back(move_chunk(advance(first, static_cast<std::int64_t>(index) * chunk_bytes), index, chunk));
      }
      if (is_store_) return Components{};
      if (!in_memory_order_) moved = builder_.deinterleave(moved);
      moved.truncate(count);
      return moved;
    };
    const auto whole = [&] {
      Value* all = llvm::ConstantInt::getTrue(mask_->getType());
      return move([&](Value* address, unsigned, Value* chunk) { return consecutive(address, element, all, chunk); });
    };
    const auto masked = [&] {
      if (!has_masks) return lane_by_lane({first, stride * bytes_of(element)}, element, count, values);
      return move([&](Value* address, unsigned index, Value* chunk) {
        return consecutive(address, element, chunk_mask(index, stride, count), chunk);
      });
    };
    const bool is_dense = stride == count;
    const bool is_full = LaneBuilder::is_full(mask_);
    if (is_dense && instruction_.hasMetadata(kPastCaches) && bytes_of(element) * count >= 4 && chunk_bytes >= 16) {
      return builder_.branch(
          builder_.CreateAnd(builder_.all(mask_), has_zero_bits(first, chunk_bytes)),
          [&] {
            return move([&](Value* address, unsigned, Value* chunk) { return store_past_caches(address, chunk); });
          },
          [&] { return is_full ? whole() : masked(); });
    }
    if (is_dense && is_full) return whole();
    if (is_store_) {
      // Only a store without a mask can take a cache line without first reading it from memory.
      const unsigned space = pointer_->getType()->getPointerAddressSpace();
      const bool is_cheap = builder_.unit().has_mask_registers && (space == kLocal || space == kPrivate);
      return is_dense && !is_cheap ? builder_.branch(builder_.all(mask_), whole, masked) : masked();
    }
    if (has_masks) return masked();
    return builder_.branch(may_read(builder_, instruction_, row_, first, stride * chunk_bytes), whole, masked);
  }

  // Which elements of a chunk belong to active lanes.
  Value* chunk_mask(unsigned index, unsigned stride, unsigned count) {
    const unsigned width = builder_.width();
    llvm::SmallVector<int> owners;
    for (unsigned position = index * width; position < (index + 1) * width; ++position) {
      owners.push_back(static_cast<int>(position % stride < count ? position / stride : width));
    }
    return stride == 1 ? mask_
                       : builder_.CreateShuffleVector(mask_, llvm::Constant::getNullValue(mask_->getType()), owners);
  }

  Value* store_past_caches(Value* address, Value* chunk) {
    builder_.CreateAlignedStore(chunk, address, llvm::Align(bytes_of(chunk->getType())))
        ->setMetadata(llvm::LLVMContext::MD_nontemporal,
                      llvm::MDNode::get(builder_.getContext(), llvm::ConstantAsMetadata::get(builder_.getInt32(1))));
    return nullptr;
  }

  Components reversed(Value* first, llvm::Type* element, const Components& values) {
    Value* loaded = consecutive(advance(first, -bytes_of(element) * (builder_.width() - 1)), element,
                                builder_.CreateVectorReverse(mask_),
                                is_store_ ? builder_.CreateVectorReverse(values.front()) : nullptr);
    return is_store_ ? Components{} : Components{builder_.CreateVectorReverse(loaded)};
  }

  // Idle lanes get the spare memory.
  llvm::SmallVector<Value*, 16> address_of_each_lane(const Addresses& addresses) {
    const unsigned width = builder_.width();
    llvm::SmallVector<Value*, 16> each;
    if (addresses.first == nullptr) {
      Value* pointers =
          builder_.CreateSelect(mask_, each_address(addresses), builder_.CreateVectorSplat(width, spare_address()));
      for (unsigned lane = 0; lane < width; ++lane) each.push_back(builder_.CreateExtractElement(pointers, lane));
      return each;
    }
    Value* bits = builder_.CreateZExt(builder_.mask_bits(mask_), builder_.getInt32Ty());
    for (unsigned lane = 0; lane < width; ++lane) {
      each.push_back(builder_.CreateSelect(builder_.CreateIsNotNull(builder_.CreateAnd(bits, 1U << lane)),
                                           advance(addresses.first, lane * addresses.stride), spare_address()));
    }
    return each;
  }

  // An access of its own for each lane, with no branch.
  Components lane_by_lane(const Addresses& addresses, llvm::Type* element, unsigned count, Components values) {
    const unsigned width = builder_.width();
    const unsigned padded = llvm::PowerOf2Ceil(count);
    const bool is_in_order = in_memory_order_ && padded == count;
    const auto pointers = address_of_each_lane(addresses);
    if (is_store_) {
      if (in_memory_order_ && !is_in_order) values = builder_.deinterleave(values);
      values.resize(padded, llvm::PoisonValue::get(builder_.lanes_of(element)));
      Value* elements = concatenate(is_in_order ? values : builder_.interleave(values));
      for (unsigned lane = 0; lane < width; ++lane) {
        builder_.CreateAlignedStore(
            count == 1 ? builder_.CreateExtractElement(elements, lane)
                       : builder_.CreateShuffleVector(elements, llvm::createSequentialMask(lane * padded, count, 0)),
            pointers[lane], alignment_of(element));
      }
      return {};
    }
    Components items;
    Value* gathered = llvm::PoisonValue::get(builder_.lanes_of(element));
    for (unsigned lane = 0; lane < width; ++lane) {
      Value* item = builder_.CreateAlignedLoad(count == 1 ? element : llvm::FixedVectorType::get(element, count),
                                               pointers[lane], alignment_of(element));
      if (count == 1) {
        gathered = builder_.CreateInsertElement(gathered, item, lane);
      } else {
        items.push_back(builder_.CreateShuffleVector(item, llvm::createSequentialMask(0, count, padded - count)));
      }
    }
    if (count == 1) return {gathered};
    Components loaded = builder_.cut_into_chunks(concatenate(items));
    if (is_in_order) return loaded;
    loaded = builder_.deinterleave(loaded);
    loaded.truncate(count);
    return in_memory_order_ ? builder_.interleave(loaded) : loaded;
  }

  Value* concatenate(const Components& vectors) {
    return vectors.size() == 1 ? vectors.front() : llvm::concatenateVectors(builder_, vectors);
  }

  LaneBuilder& builder_;
  Instruction& instruction_;
  const llvm::DataLayout& layout_;
  unsigned row_;
  bool is_store_;
  Value* pointer_;
  llvm::Type* type_;
  Value* mask_;
  bool in_memory_order_;
};

}  // namespace

Components widen_memory_access(LaneBuilder& builder, Instruction& instruction, unsigned row) {
  return instruction.isAtomic() ? widen_atomic(builder, instruction, row) : Access(builder, instruction, row).widen();
}

}  // namespace teracl::compiler
