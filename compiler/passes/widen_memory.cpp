// Widens loads, stores and atomics. No byte is touched on behalf of an inactive lane.
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

#include "compiler/passes/lane_builder.h"

namespace teracl::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

// Items further apart than this many elements are quicker gathered than loaded whole and shuffled.
constexpr std::int64_t kWidestShuffledStride = 4;

// Whether an index comes from memory, and so is unlikely to count up through the lanes.
bool is_data_dependent(const LaneBuilder& builder, const Value* value, unsigned depth = 6) {
  const auto* instruction = llvm::dyn_cast<Instruction>(value);
  if (instruction == nullptr || !builder.shape_of(value).varying) return false;
  if (depth == 0 || instruction->mayReadFromMemory()) return true;
  return llvm::any_of(instruction->operands(),
                      [&](const Value* operand) { return is_data_dependent(builder, operand, depth - 1); });
}

// One row of one load or store.
class Access {
 public:
  Access(LaneBuilder& builder, Instruction& instruction, unsigned row)
      : builder_(builder),
        instruction_(instruction),
        row_(row),
        store_(llvm::dyn_cast<llvm::StoreInst>(&instruction)),
        pointer_(llvm::getLoadStorePointerOperand(&instruction)),
        element_(llvm::getLoadStoreType(&instruction)->getScalarType()),
        element_bits_(instruction.getDataLayout().getTypeSizeInBits(element_)),
        element_bytes_(element_bits_ / 8),
        count_(LaneBuilder::component_types(llvm::getLoadStoreType(&instruction)).size()),
        alignment_(llvm::getLoadStoreAlignment(&instruction)),
        mask_(builder.mask_for(instruction, row)) {}

  Components widen() {
    const Shape address = builder_.shape_of(pointer_);
    if (address.same_in_lanes()) return store_ != nullptr ? store_once() : load_once();
    if (element_bits_ < 8 || element_bits_ > 64 || !llvm::isPowerOf2_64(element_bits_)) return one_by_one();
    if (address.varying) return checked_for_contiguity();
    if (address.stride % element_bytes_ != 0) return scattered();
    const std::int64_t stride = address.stride / element_bytes_;
    Value* first = builder_.lane_zero(pointer_, row_);
    if (stride == -1 && count_ == 1) return reversed(first);
    if (stride >= count_ && stride <= std::max(kWidestShuffledStride, 2 * count_)) return strided(first, stride);
    return scattered();
  }

 private:
  // Somewhere harmless for an inactive lane or row to read.
  Value* spare_address() {
    llvm::Module& module = *instruction_.getModule();
    constexpr unsigned kLargestLoad = 128;
    llvm::Type* type = llvm::ArrayType::get(builder_.getInt8Ty(), kLargestLoad);
    llvm::GlobalVariable* spare = module.getOrInsertGlobal("teracl.spare", type);
    spare->setLinkage(llvm::GlobalValue::PrivateLinkage);
    spare->setInitializer(llvm::Constant::getNullValue(type));
    spare->setAlignment(llvm::Align(kLargestLoad));
    return builder_.CreateAddrSpaceCast(spare, pointer_->getType());
  }

  Components load_once() {
    Value* address = builder_.lane_zero(pointer_, row_);
    if (builder_.may_be_idle(instruction_)) {
      address = builder_.CreateSelect(builder_.any(mask_), address, spare_address());
    }
    Value* loaded = builder_.CreateAlignedLoad(instruction_.getType(), address, alignment_, instruction_.isVolatile());
    if (const auto invariant = instruction_.getMetadata(llvm::LLVMContext::MD_invariant_load)) {
      llvm::cast<Instruction>(loaded)->setMetadata(llvm::LLVMContext::MD_invariant_load, invariant);
    }
    return {loaded};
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

  Components one_by_one() { return builder_.for_each_lane(instruction_, row_); }

  Value* load_elements(Value* address, Value* mask) {
    auto* type = llvm::VectorType::get(element_, llvm::cast<llvm::VectorType>(mask->getType()));
    if (LaneBuilder::is_full(mask)) {
      return builder_.CreateAlignedLoad(type, address, element_alignment(), instruction_.isVolatile());
    }
    return builder_.CreateMaskedLoad(type, address, element_alignment(), mask, llvm::Constant::getNullValue(type));
  }

  void store_elements(Value* elements, Value* address, Value* mask) {
    if (LaneBuilder::is_full(mask)) {
      builder_.CreateAlignedStore(elements, address, element_alignment(), instruction_.isVolatile());
    } else {
      builder_.CreateMaskedStore(elements, address, element_alignment(), mask);
    }
  }

  [[nodiscard]] llvm::Align element_alignment() const { return llvm::commonAlignment(alignment_, element_bytes_); }

  // Each item's elements start `stride` elements after those of the one before.
  Components strided(Value* first, unsigned stride) {
    Value* mask = mask_;
    if (stride > 1) {
      llvm::SmallVector<int> sources = llvm::createReplicatedMask(stride, builder_.width());
      for (const auto [position, source] : llvm::enumerate(sources)) {
        if (static_cast<std::int64_t>(position % stride) >= count_) source = static_cast<int>(builder_.width());
      }
      mask = builder_.CreateShuffleVector(mask_, llvm::Constant::getNullValue(mask_->getType()), sources);
    }
    if (store_ == nullptr) return builder_.deinterleave(load_elements(first, mask), count_, stride);
    Components values = builder_.components(store_->getValueOperand(), row_);
    values.resize(stride, llvm::PoisonValue::get(values.front()->getType()));
    store_elements(builder_.interleave(values), first, mask);
    return {};
  }

  Components reversed(Value* first) {
    Value* lowest = builder_.CreatePtrAdd(first, builder_.getInt64(-element_bytes_ * (builder_.width() - 1)));
    Value* mask = builder_.CreateVectorReverse(mask_);
    if (store_ == nullptr) return {builder_.CreateVectorReverse(load_elements(lowest, mask))};
    store_elements(builder_.CreateVectorReverse(builder_.lanes(store_->getValueOperand(), row_)), lowest, mask);
    return {};
  }

  // Clamped, wrapped and permuted indices still count up in most blocks, and the test costs far less than a gather.
  Components checked_for_contiguity() {
    const llvm::DataLayout& layout = instruction_.getDataLayout();
    llvm::APInt displacement(layout.getIndexTypeSizeInBits(pointer_->getType()), 0);
    auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(
        pointer_->stripAndAccumulateConstantOffsets(layout, displacement, /*AllowNonInbounds=*/true));
    if (address == nullptr || address->getNumIndices() != 1 || address->getType() != pointer_->getType() ||
        !builder_.shape_of(address->getPointerOperand()).same_in_lanes() ||
        layout.getTypeAllocSize(address->getSourceElementType()) != llvm::TypeSize::getFixed(element_bytes_ * count_) ||
        is_data_dependent(builder_, address->getOperand(1))) {
      return scattered();
    }
    Value* indices = builder_.CreateFreeze(builder_.lanes(address->getOperand(1), row_));
    Value* first_index = builder_.CreateExtractElement(indices, std::uint64_t{0});
    Value* counting = builder_.CreateAdd(builder_.CreateVectorSplat(builder_.width(), first_index),
                                         builder_.steps(first_index->getType(), 1));
    Value* strays = builder_.CreateAnd(mask_, builder_.CreateICmpNE(indices, counting));
    return builder_.branch(
        builder_.any(strays), [&] { return scattered(); },
        [&] {
          Value* first = builder_.CreateGEP(address->getSourceElementType(),
                                            builder_.lane_zero(address->getPointerOperand(), row_), first_index);
          return strided(builder_.CreatePtrAdd(first, builder_.getInt(displacement)), count_);
        });
  }

  Components scattered() {
    const VectorUnit& unit = builder_.unit();
    const bool in_hardware = element_bits_ >= 32 && (store_ != nullptr ? unit.has_scatter : unit.has_gather);
    Value* addresses = builder_.lanes(pointer_, row_);
    Value* mask = mask_;
    if (!in_hardware && !LaneBuilder::is_full(mask)) {
      if (store_ != nullptr) return one_by_one();
      // Spares a branch for each lane.
      addresses = builder_.CreateSelect(mask, addresses, builder_.CreateVectorSplat(builder_.width(), spare_address()));
      mask = llvm::Constant::getAllOnesValue(mask->getType());
    }
    const Components values = store_ != nullptr ? builder_.components(store_->getValueOperand(), row_) : Components{};
    llvm::VectorType* type = builder_.lanes_of(element_);
    Components loaded;
    for (std::int64_t index = 0; index < count_; ++index) {
      Value* component = builder_.CreatePtrAdd(addresses, builder_.getInt64(index * element_bytes_));
      if (store_ != nullptr) {
        builder_.CreateMaskedScatter(values[index], component, element_alignment(), mask);
      } else {
        loaded.push_back(builder_.CreateMaskedGather(type, component, element_alignment(), mask,
                                                     llvm::Constant::getNullValue(type)));
      }
    }
    return loaded;
  }

  LaneBuilder& builder_;
  Instruction& instruction_;
  unsigned row_;
  llvm::StoreInst* store_;
  Value* pointer_;
  llvm::Type* element_;
  std::int64_t element_bits_;
  std::int64_t element_bytes_;
  std::int64_t count_;
  llvm::Align alignment_;
  Value* mask_;
};

// Lanes that add to one counter and ignore its old value can add their sum once.
bool add_lanes_together(LaneBuilder& builder, llvm::AtomicRMWInst& atomic, unsigned row) {
  const auto operation = atomic.getOperation();
  if ((operation != llvm::AtomicRMWInst::Add && operation != llvm::AtomicRMWInst::Sub) || !atomic.use_empty() ||
      !builder.shape_of(atomic.getPointerOperand()).same_in_lanes() || builder.may_be_idle(atomic)) {
    return false;
  }
  Value* terms = builder.lanes(atomic.getValOperand(), row);
  terms = builder.CreateSelect(builder.mask_for(atomic, row), terms, llvm::Constant::getNullValue(terms->getType()));
  builder.CreateAtomicRMW(operation, builder.lane_zero(atomic.getPointerOperand(), row), builder.CreateAddReduce(terms),
                          atomic.getAlign(), atomic.getOrdering(), atomic.getSyncScopeID());
  return true;
}

}  // namespace

Components widen_memory_access(LaneBuilder& builder, Instruction& instruction, unsigned row) {
  if (!instruction.isAtomic()) return Access(builder, instruction, row).widen();
  auto* atomic = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
  if (atomic != nullptr && add_lanes_together(builder, *atomic, row)) return {};
  return builder.for_each_lane(instruction, row);
}

}  // namespace teracl::compiler
