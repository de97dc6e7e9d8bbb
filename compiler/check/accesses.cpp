// Sends each access of memory through the runtime, with the object that its pointer was derived from. An address alone
// would not do: one that has left its object may well be inside another.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/check/definedness.h"
#include "compiler/check/steps.h"
#include "compiler/passes/lowering_passes.h"

namespace teracl::compiler::check {
namespace {

using llvm::Instruction;
using llvm::Value;

// Shadows are computed from values too, and must not become poison with them.
void remove_poison(Instruction& instruction) {
  instruction.dropPoisonGeneratingAnnotations();
  for (llvm::Use& operand : instruction.operands()) {
    auto* constant = llvm::dyn_cast<llvm::Constant>(operand);
    if (constant == nullptr || constant->getType()->isTargetExtTy()) continue;
    operand = llvm::PatternMatch::match(constant, llvm::PatternMatch::m_Undef())
                  ? llvm::Constant::getNullValue(constant->getType())
                  : llvm::Constant::replaceUndefsWith(
                        constant, llvm::Constant::getNullValue(constant->getType()->getScalarType()));
  }
  if (auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
    shuffle->setShuffleMask(llvm::map_to_vector(shuffle->getShuffleMask(), [](int lane) { return std::max(lane, 0); }));
  }
}

class Watcher {
 public:
  Watcher(llvm::Function& entry, Hooks& hooks)
      : entry_(entry), layout_(entry.getDataLayout()), hooks_(hooks), builder_(entry.getContext()), defined_(layout_) {}

  std::vector<Object> run(const KernelInfo& kernel) {
    std::vector<Instruction*> instructions;
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&entry_)) {
      llvm::append_range(instructions, llvm::make_pointer_range(*block));
    }
    for (Instruction* instruction : instructions) remove_poison(*instruction);
    declare_objects(kernel, instructions);
    for (Instruction* instruction : instructions) note_writes(*instruction);
    for (Instruction* instruction : instructions) visit(*instruction);
    defined_.complete_phis();
    for (const auto& [phi, objects] : object_phis_) {
      for (const auto [value, block] : llvm::zip(phi->incoming_values(), phi->blocks())) {
        objects->addIncoming(object_of(value), block);
      }
    }
    for (const auto& [instruction, replacement] : replaced_) {
      if (replacement != nullptr) instruction->replaceAllUsesWith(replacement);
      instruction->eraseFromParent();
    }
    return std::move(objects_);
  }

 private:
  void declare_objects(const KernelInfo& kernel, llvm::ArrayRef<Instruction*> instructions) {
    for (const auto [parameter, argument] : llvm::zip_equal(kernel.parameters, entry_.args())) {
      object_ids_[&argument] = builder_.getInt32(objects_.size());
      objects_.push_back(
          {.name = parameter.source == Parameter::Source::Argument ? kernel.arguments[parameter.argument].name : ""});
    }
    llvm::BasicBlock& start = entry_.getEntryBlock();
    for (llvm::AllocaInst* variable : instructions_of<llvm::AllocaInst>(entry_))
      variable->moveBefore(start, start.begin());
    builder_.SetInsertPoint(start.getFirstNonPHIOrDbgOrAlloca());
    for (const Instruction* instruction : instructions) {
      for (Value* operand : instruction->operands()) {
        if (!llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(operand) || object_ids_.contains(operand)) continue;
        object_ids_[operand] = builder_.getInt32(objects_.size());
        objects_.push_back(describe_variable(*operand));
        Hooks::call(builder_, hook::kDeclare, {object_ids_[operand], operand});
      }
    }
  }

  // Memory that nothing writes has no races, and needs no history.
  void note_writes(const Instruction& instruction) {
    const Value* pointer = nullptr;
    if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst, llvm::MemIntrinsic>(instruction)) {
      pointer = instruction.getOperand(0);
    } else if (llvm::isa<llvm::StoreInst>(instruction) || is_call_of(instruction, hook::kStartCopy)) {
      pointer = instruction.getOperand(llvm::isa<llvm::StoreInst>(instruction) ? 1 : 2);
    } else {
      return;
    }
    llvm::SmallVector<const Value*> origins;
    llvm::getUnderlyingObjects(pointer, origins, nullptr, 0);
    for (const Value* origin : origins) {
      if (Value* id = object_ids_.lookup(origin)) {
        objects_[llvm::cast<llvm::ConstantInt>(id)->getZExtValue()].may_be_written = true;
      } else {
        for (Object& object : objects_) object.may_be_written = true;
      }
    }
  }

  Value* object_of(Value* pointer) {
    Value* known = object_ids_.lookup(llvm::isa<llvm::Constant>(pointer) ? pointer->stripPointerCasts() : pointer);
    return known != nullptr ? known : builder_.getInt32(kUnknownObject);
  }

  void derive_object(Instruction& pointer) {
    Value* object = nullptr;
    if (llvm::isa<llvm::GetElementPtrInst, llvm::AddrSpaceCastInst, llvm::FreezeInst>(pointer)) {
      object = object_of(pointer.getOperand(0));
    } else if (llvm::isa<llvm::SelectInst>(pointer)) {
      object = builder_.CreateSelect(pointer.getOperand(0), object_of(pointer.getOperand(1)),
                                     object_of(pointer.getOperand(2)));
    } else if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&pointer)) {
      object = object_phis_.emplace_back(phi, builder_.CreatePHI(builder_.getInt32Ty(), 2)).second;
    }
    if (object != nullptr) object_ids_[&pointer] = object;
  }

  void visit(Instruction& instruction) {
    builder_.SetInsertPoint(&instruction);
    if (instruction.getType()->isPointerTy()) derive_object(instruction);
    if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) return visit_load(*load);
    if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) return visit_store(*store);
    if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) return visit_update(*update);
    if (auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) return visit_exchange(*exchange);
    if (auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) return visit_block(*block);

    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&instruction);
    if ((branch != nullptr && branch->isConditional()) || llvm::isa<llvm::SwitchInst>(instruction)) {
      hooks_.fault_if(builder_, Operation::Branch, defined_.shadow_of(instruction.getOperand(0)));
    } else if (const auto* fence = llvm::dyn_cast<llvm::FenceInst>(&instruction)) {
      if (llvm::isReleaseOrStronger(fence->getOrdering())) Hooks::call(builder_, hook::kRelease, {});
    } else if (is_call_of(instruction, kObjectOf)) {
      replaced_.emplace_back(&instruction, object_of(instruction.getOperand(0)));
    } else {
      defined_.visit(instruction);
      if (is_call_of(instruction, kUndefined)) {
        replaced_.emplace_back(&instruction, llvm::Constant::getNullValue(instruction.getType()));
      }
    }
  }

  Value* flag_if(Value* condition, AccessFlags flag) {
    return builder_.CreateSelect(condition, builder_.getInt32(flag), builder_.getInt32(0));
  }
  Value* flag_if_undefined(Value* value, AccessFlags flag) {
    return flag_if(any_bit(builder_, defined_.shadow_of(value)), flag);
  }

  // An index may leave a row or a member without leaving the object. One past the end is allowed only as a base for
  // more arithmetic, so the search stops at that.
  Value* leaves_its_array(Value* pointer) {
    Value* outside = builder_.getFalse();
    while (auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(pointer->stripPointerCastsSameRepresentation())) {
      llvm::Type* outer = nullptr;
      for (auto step = llvm::gep_type_begin(address); step != llvm::gep_type_end(address); ++step) {
        // An array of one or no elements is the old way to end a struct in one of any length.
        if (outer != nullptr && outer->isArrayTy() && outer->getArrayNumElements() > 1) {
          Value* index = builder_.CreateSExt(step.getOperand(), builder_.getInt64Ty());
          outside = builder_.CreateOr(builder_.CreateICmpUGE(index, builder_.getInt64(outer->getArrayNumElements())),
                                      outside);
        }
        outer = step.getIndexedType();
      }
      const auto* first = address->hasIndices() ? llvm::dyn_cast<llvm::Constant>(address->getOperand(1)) : nullptr;
      if (first == nullptr || !first->isNullValue()) break;
      pointer = address->getPointerOperand();
    }
    return outside;
  }

  Value* address_flags(Value* pointer) {
    return builder_.CreateOr(flag_if_undefined(pointer, kUndefinedAddress),
                             flag_if(leaves_its_array(pointer), kIndexOutsideArray));
  }

  Value* digest_of(Value* value) {
    const std::uint64_t bits = layout_.getTypeSizeInBits(value->getType());
    const std::uint64_t words = llvm::divideCeil(bits, 64);
    Value* all = builder_.CreateZExt(builder_.CreateBitOrPointerCast(value, builder_.getIntNTy(bits)),
                                     builder_.getIntNTy(words * 64));
    if (words == 1) return all;
    all = builder_.CreateBitCast(all, llvm::FixedVectorType::get(builder_.getInt64Ty(), words));
    Value* digest = builder_.getInt64(0);
    for (std::uint64_t word = 0; word < words; ++word) {
      digest = builder_.CreateAdd(builder_.CreateMul(digest, builder_.getInt64(kDigestFactor)),
                                  builder_.CreateExtractElement(all, word));
    }
    return digest;
  }

  // Lets `access` use the address that the runtime gives. Returns that of its shadow, or null where there is none.
  template <typename Access>
  Value* redirect(Access& access, Operation operation, llvm::AtomicOrdering ordering, Value* written, Value* digested) {
    Value* pointer = access.getPointerOperand();
    const unsigned space = pointer->getType()->getPointerAddressSpace();
    const Site site{.operation = operation,
                    .size = static_cast<std::uint32_t>(layout_.getTypeStoreSize(access.getAccessType())),
                    .alignment = static_cast<std::uint32_t>(access.getAlign().value()),
                    .releases = written != nullptr && llvm::isReleaseOrStronger(ordering),
                    .needs_shadow = space == kLocal || space == kPrivate};
    Value* flags = address_flags(pointer);
    if (written != nullptr) flags = builder_.CreateOr(flags, flag_if_undefined(written, kUndefinedValue));
    Value* place = Hooks::call(builder_, hook::kAccess,
                               {hooks_.add_site(builder_, site), object_of(pointer), pointer, flags,
                                digested != nullptr ? digest_of(digested) : builder_.getInt64(0)},
                               builder_.getPtrTy(kGeneric));
    access.setOperand(Access::getPointerOperandIndex(), place);
    // A buffer may borrow host memory that is less aligned than the kernel assumes.
    if (!access.isAtomic()) access.setAlignment(llvm::Align(1));

    if (space == kGlobal || space == kConstant) return nullptr;
    if (space == kGeneric) return Hooks::call(builder_, hook::kShadow, {place}, place->getType());
    return builder_.CreatePtrAdd(place, builder_.getInt32(kShadowDistance));
  }

  Value* load_shadow(const Instruction& access, Value* shadow) {
    Value* bits = builder_.CreateAlignedLoad(defined_.shadow_type(access.getType()), shadow, llvm::Align(1));
    defined_.set(access, bits);
    return bits;
  }

  void visit_load(llvm::LoadInst& load) {
    const Operation operation = load.isAtomic() ? Operation::AtomicLoad : Operation::Load;
    if (Value* shadow = redirect(load, operation, load.getOrdering(), nullptr, nullptr)) load_shadow(load, shadow);
  }

  void visit_store(llvm::StoreInst& store) {
    Value* value = store.getValueOperand();
    const Operation operation = store.isAtomic() ? Operation::AtomicUpdate : Operation::Store;
    if (Value* shadow = redirect(store, operation, store.getOrdering(), value, value)) {
      builder_.CreateAlignedStore(defined_.shadow_of(value), shadow, llvm::Align(1));
    }
  }

  void visit_update(llvm::AtomicRMWInst& update) {
    Value* shadow = redirect(update, Operation::AtomicUpdate, update.getOrdering(), update.getValOperand(), nullptr);
    if (shadow == nullptr) return;
    Value* before = load_shadow(update, shadow);
    Value* after = defined_.shadow_of(update.getValOperand());
    if (update.getOperation() != llvm::AtomicRMWInst::Xchg) after = builder_.CreateOr(before, after);
    builder_.CreateAlignedStore(after, shadow, llvm::Align(1));
  }

  void visit_exchange(llvm::AtomicCmpXchgInst& exchange) {
    Value* shadow = redirect(exchange, Operation::CompareExchange, exchange.getSuccessOrdering(),
                             exchange.getNewValOperand(), exchange.getCompareOperand());
    // Whether it stores is a branch on both values.
    Value* compared = defined_.shadow_of(exchange.getCompareOperand());
    if (shadow != nullptr) {
      compared = builder_.CreateOr(builder_.CreateAlignedLoad(compared->getType(), shadow, llvm::Align(1)), compared);
    }
    hooks_.fault_if(builder_, Operation::Branch, compared);
  }

  void visit_block(llvm::MemIntrinsic& block) {
    Value* to = block.getRawDest();
    Value* site = hooks_.add_site(builder_, {.operation = Operation::Copy, .size = 1});
    Value* count = builder_.CreateZExt(block.getLength(), builder_.getInt64Ty());
    if (auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&block)) {
      Value* from = copy->getRawSource();
      Hooks::call(builder_, hook::kCopy,
                  {site, object_of(to), to, object_of(from), from,
                   builder_.CreateOr(address_flags(to), address_flags(from)), count});
    } else {
      Value* byte = builder_.CreateZExt(llvm::cast<llvm::MemSetInst>(block).getValue(), builder_.getInt32Ty());
      Hooks::call(builder_, hook::kFill, {site, object_of(to), to, address_flags(to), count, byte});
    }
    replaced_.emplace_back(&block, nullptr);
  }

  llvm::Function& entry_;
  const llvm::DataLayout& layout_;
  Hooks& hooks_;
  llvm::IRBuilder<> builder_;
  Definedness defined_;
  std::vector<Object> objects_;
  llvm::DenseMap<const Value*, Value*> object_ids_;
  std::vector<std::pair<llvm::PHINode*, llvm::PHINode*>> object_phis_;
  std::vector<std::pair<Instruction*, Value*>> replaced_;
};

}  // namespace

std::vector<Object> watch_accesses(llvm::Function& entry, const KernelInfo& kernel, Hooks& hooks) {
  return Watcher(entry, hooks).run(kernel);
}

}  // namespace teracl::compiler::check
