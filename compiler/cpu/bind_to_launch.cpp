#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

#include "compiler/cpu/item_function.h"
#include "compiler/passes/primitives.h"

namespace teracl::compiler::cpu {
namespace {

using llvm::Value;

llvm::Function* create_item_function(llvm::Module& module) {
  llvm::IRBuilder<> types(module.getContext());
  std::vector<llvm::Type*> arguments(kGroupX, types.getPtrTy());
  arguments.resize(kLocalIdX, types.getInt64Ty());
  arguments.resize(kItemArgumentCount, types.getInt32Ty());
  return llvm::Function::Create(llvm::FunctionType::get(types.getVoidTy(), arguments, false),
                                llvm::GlobalValue::ExternalLinkage, "", module);
}

class Binder {
 public:
  Binder(llvm::Function& item, const Variant& variant, bool is_flat)
      : item_(item), variant_(variant), is_flat_(is_flat), builder_(item.getContext()) {
    llvm::BasicBlock* body = &item.getEntryBlock();
    builder_.SetInsertPoint(llvm::BasicBlock::Create(item.getContext(), "", &item, body));
    builder_.SetInsertPoint(builder_.CreateBr(body));
  }

  void bind_parameters(llvm::Function& kernel, const KernelInfo& info) {
    const LaunchLayout layout(info);
    for (auto [argument, parameter, offset] : llvm::zip_equal(kernel.args(), info.parameters, layout.slot_offsets)) {
      if (argument.use_empty()) continue;
      Value* value = nullptr;
      if (parameter.kind == Parameter::Kind::Local) {
        value = builder_.CreatePtrAdd(item_.getArg(kLocalArena), load_word(offset));
      } else if (argument.hasByValAttr()) {
        value = builder_.CreatePtrAdd(item_.getArg(kLaunch), builder_.getInt64(offset));
      } else {
        value = load_from_launch(builder_, argument.getType(), offset);
        if (argument.hasNoAliasAttr()) {
          llvm::cast<llvm::Instruction>(value)->setMetadata(kDistinctBuffer, llvm::MDNode::get(item_.getContext(), {}));
        }
      }
      argument.replaceAllUsesWith(
          value->getType()->isPointerTy() ? builder_.CreateAddrSpaceCast(value, argument.getType()) : value);
    }
  }

  std::uint64_t place_local_variables() {
    std::uint64_t size = 0;
    for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(item_.getParent()->globals())) {
      if (variable.getAddressSpace() != kLocal) continue;
      const std::uint64_t bytes = item_.getDataLayout().getTypeAllocSize(variable.getValueType());
      // A row of lanes that starts on a cache line is one access rather than two.
      size = llvm::alignTo(size, std::max(variable.getAlign().valueOrOne(), llvm::Align(bytes >= 64 ? 64 : 1)));
      llvm::convertUsersOfConstantsToInstructions({&variable});
      variable.replaceAllUsesWith(builder_.CreateAddrSpaceCast(
          builder_.CreatePtrAdd(item_.getArg(kLocalArena), builder_.getInt64(size)), variable.getType()));
      variable.eraseFromParent();
      size += bytes;
    }
    return size;
  }

  void answer_queries() {
    std::map<std::pair<Primitive, unsigned>, Value*> answers;
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(item_))) {
      const std::optional<Primitive> query = primitive_of(instruction);
      if (!query || query == Primitive::Barrier || query == Primitive::AddressSpaceOf) continue;
      const unsigned dimension =
          query == Primitive::WorkDim ? 0 : place_of(dimension_of(llvm::cast<llvm::CallInst>(instruction)));
      Value*& known = answers[{*query, dimension}];
      if (known == nullptr) known = builder_.CreateZExtOrTrunc(answer(*query, dimension), instruction.getType());
      instruction.replaceAllUsesWith(known);
      instruction.eraseFromParent();
    }
  }

  // Lets the items past the end of a ragged launch do nothing.
  void guard_ragged_edges() {
    Value* inside = nullptr;
    for (unsigned dimension = 0; dimension < 3; ++dimension) {
      if (!variant_.ragged.at(dimension)) continue;
      Value* left =
          builder_.CreateSub(load_extent(offsetof(LaunchHeader, item_count), dimension), group_start(dimension));
      left = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, left, local_size(dimension));
      Value* within = builder_.CreateICmpSLT(local_id(dimension), builder_.CreateTrunc(left, builder_.getInt32Ty()));
      inside = inside != nullptr ? builder_.CreateAnd(inside, within) : within;
    }
    if (inside == nullptr) return;
    llvm::BasicBlock* end = llvm::BasicBlock::Create(item_.getContext(), "", &item_);
    for (llvm::BasicBlock& block : item_) {
      if (!llvm::isa_and_present<llvm::ReturnInst>(block.getTerminator())) continue;
      block.getTerminator()->eraseFromParent();
      llvm::IRBuilder<>(&block).CreateBr(end);
    }
    llvm::IRBuilder<>(end).CreateRetVoid();
    llvm::Instruction* jump = item_.getEntryBlock().getTerminator();
    builder_.CreateCondBr(inside, jump->getSuccessor(0), end);
    jump->eraseFromParent();
  }

 private:
  [[nodiscard]] unsigned place_of(unsigned dimension) const {
    return dimension == variant_.lane_axis ? 0 : dimension == 0 ? variant_.lane_axis : dimension;
  }

  Value* load_word(std::size_t offset) { return load_from_launch(builder_, builder_.getInt64Ty(), offset); }
  Value* load_extent(std::size_t offset, unsigned dimension) {
    return load_word(offset + dimension * sizeof(std::uint64_t));
  }
  Value* local_size(unsigned dimension) { return builder_.getInt64(variant_.local_size.at(dimension)); }
  Value* group_start(unsigned dimension) {
    return builder_.CreateMul(item_.getArg(kGroupX + dimension), local_size(dimension));
  }
  Value* local_id(unsigned dimension) {
    if (variant_.local_size.at(dimension) == 1) return builder_.getInt32(0);
    if (!is_flat_) return item_.getArg(kLocalIdX + dimension);
    Value* id = item_.getArg(kLocalIdX);
    for (unsigned inner = 0; inner < dimension; ++inner) {
      id = builder_.CreateUDiv(id, builder_.getInt32(variant_.local_size.at(inner)));
    }
    return builder_.CreateURem(id, builder_.getInt32(variant_.local_size.at(dimension)));
  }

  Value* answer(Primitive query, unsigned dimension) {
    switch (query) {
      case Primitive::LocalId: return local_id(dimension);
      case Primitive::LocalSize: return local_size(dimension);
      case Primitive::EnqueuedLocalSize: return load_extent(offsetof(LaunchHeader, enqueued_local_size), dimension);
      case Primitive::GlobalSize: return load_extent(offsetof(LaunchHeader, global_size), dimension);
      case Primitive::GlobalOffset: return load_extent(offsetof(LaunchHeader, global_offset), dimension);
      case Primitive::NumGroups: return load_extent(offsetof(LaunchHeader, num_groups), dimension);
      case Primitive::GroupId:
        return builder_.CreateAdd(load_extent(offsetof(LaunchHeader, first_group), dimension),
                                  item_.getArg(kGroupX + dimension));
      case Primitive::GlobalId: {
        Value* first = load_extent(offsetof(LaunchHeader, first_item), dimension);
        // Changes no bit, but tells the analysis of lanes that the low ones are zero.
        if (variant_.aligned_start) first = builder_.CreateAnd(first, ~(kStartAlignment - 1));
        first = builder_.CreateAdd(first, group_start(dimension));
        return builder_.CreateAdd(first, builder_.CreateZExt(local_id(dimension), builder_.getInt64Ty()));
      }
      default: return load_word(offsetof(LaunchHeader, dimensions));
    }
  }

  llvm::Function& item_;
  const Variant& variant_;
  bool is_flat_;
  llvm::IRBuilder<> builder_;  // Stays in the new entry block.
};

}  // namespace

Value* load_from_launch(llvm::IRBuilderBase& builder, llvm::Type* type, std::size_t offset) {
  Value* launch = builder.GetInsertBlock()->getParent()->getArg(kLaunch);
  llvm::LoadInst* load = builder.CreateAlignedLoad(type, builder.CreateInBoundsPtrAdd(launch, builder.getInt64(offset)),
                                                   llvm::Align(alignof(BufferSlot)));
  load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(builder.getContext(), {}));
  return load;
}

llvm::SmallVector<llvm::CallInst*> barriers_of(llvm::Function& function) {
  llvm::SmallVector<llvm::CallInst*> barriers;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (primitive_of(instruction) == Primitive::Barrier) barriers.push_back(llvm::cast<llvm::CallInst>(&instruction));
  }
  return barriers;
}

llvm::Function* bind_to_launch(llvm::Function& kernel, const KernelInfo& info, const Variant& variant,
                               const Extent& lane_space, ArenaSizes& arenas) {
  llvm::Function* item = create_item_function(*kernel.getParent());
  item->splice(item->end(), &kernel);
  Binder binder(*item, variant, lane_space != variant.local_size);
  binder.bind_parameters(kernel, info);
  arenas.local = binder.place_local_variables();
  binder.answer_queries();
  binder.guard_ragged_edges();
  kernel.eraseFromParent();
  return item;
}

}  // namespace teracl::compiler::cpu
