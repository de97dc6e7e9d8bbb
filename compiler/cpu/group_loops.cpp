// Runs the blocks of a group from barrier to barrier. Where all of them provably take the same path between barriers,
// each stretch gets its own copy of the code and its own loop over the blocks, and the choice of the next stretch is
// made once, outside. Otherwise each block is a coroutine that remembers where it stopped, in one copy of the code.
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/cpu/item_function.h"
#include "compiler/cpu/saved_values.h"
#include "compiler/passes/divergence.h"

namespace teracl::compiler::cpu {
namespace {

using llvm::BasicBlock;
using llvm::Value;

using Stretch = llvm::SmallSetVector<BasicBlock*, 16>;

enum GroupArgument : unsigned { kSavedArena = kFrame, kFirstX, kEndX, kGroupY, kGroupZ, kGroupArgumentCount };

class GroupBuilder {
 public:
  GroupBuilder(llvm::Function& block_function, const BlockShape& shape)
      : source_(block_function), shape_(shape), builder_(block_function.getContext()) {}

  llvm::Function* run(ArenaSizes& arenas) {
    cut_at_barriers();
    const std::vector<Stretch> stretches = in_step_ ? separate_stretches() : std::vector<Stretch>{};
    if (stretches.empty()) group_wide_.clear();
    if (starts_.size() > 1) saved_ = save_live_values(source_, llvm::ArrayRef(starts_).drop_front(), group_wide_);
    state_offset_ = llvm::alignTo(saved_.frame_bytes, 4);
    frame_bytes_ = llvm::alignTo(state_offset_ + (stretches.empty() ? 4 : 0), 64);
    arenas.saved = frame_bytes_ * shape_.blocks();

    create_function();
    next_ = variables_.emplace_back(builder_.CreateAlloca(builder_.getInt32Ty()));
    llvm::AllocaInst* spare = builder_.CreateAlloca(llvm::ArrayType::get(builder_.getInt8Ty(), kSpareBytes));
    spare->setAlignment(llvm::Align(8));
    arguments_[kSpare] = spare;
    for (llvm::AllocaInst* variable : saved_.shared) variables_.push_back(builder_.Insert(variable));
    count(group_->getArg(kFirstX), group_->getArg(kEndX), [&](Value* x) {
      arguments_[kGroupX] = x;
      stretches.empty() ? emit_coroutines() : emit_stretches(stretches);
    });
    builder_.CreateRetVoid();

    source_.eraseFromParent();
    llvm::DominatorTree dominators(*group_);
    llvm::PromoteMemToReg(variables_, dominators);
    return group_;
  }

 private:
  // Start 0 is the function's entry, and the others follow a barrier. One past the last stands for the end.
  [[nodiscard]] unsigned end_state() const { return starts_.size(); }

  void cut_at_barriers() {
    const auto barriers = barriers_of(source_);
    // A single block is in step with itself.
    const bool needs_barriers = !barriers.empty() && shape_.blocks() > 1;
    if (needs_barriers) find_group_wide(barriers);
    starts_.push_back(&source_.getEntryBlock());
    for (llvm::CallInst* barrier : barriers) {
      if (needs_barriers) {
        BasicBlock* after = barrier->getParent()->splitBasicBlock(barrier->getNextNode());
        state_of_[after] = starts_.size();
        starts_.push_back(after);
      }
      barrier->eraseFromParent();
    }
  }

  void find_group_wide(llvm::ArrayRef<llvm::CallInst*> barriers) {
    const BlockOrder order(source_);
    llvm::SmallVector<Shape> arguments(kLocalIdX);
    for (const std::uint64_t blocks : shape_.count) arguments.push_back(blocks > 1 ? kVarying : Shape{});
    const Divergence divergence(order, arguments, 1);
    in_step_ = llvm::all_of(barriers, [&](const llvm::CallInst* barrier) {
      return divergence.route(order.index_of(barrier->getParent())).has_all_lanes;
    });
    for (const llvm::Instruction& instruction : llvm::instructions(source_)) {
      if (!instruction.use_empty() && divergence.shape_of(&instruction).uniform()) group_wide_.insert(&instruction);
    }
    forget_what_memory_gave();
  }

  // Blocks read at different times. The optimiser may make all of them read what only one item asked for, and that item
  // may have changed it before the last block has its turn.
  void forget_what_memory_gave() {
    llvm::SmallVector<const llvm::User*> stale;
    for (const llvm::Instruction& instruction : llvm::instructions(source_)) {
      const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
      const bool is_constant =
          load != nullptr && (load->getPointerAddressSpace() == kConstant || load->hasMetadata(kUnchanging) ||
                              load->hasMetadata(llvm::LLVMContext::MD_invariant_load));
      if (instruction.mayReadFromMemory() && !is_constant) stale.push_back(&instruction);
    }
    while (!stale.empty()) {
      const llvm::User* value = stale.pop_back_val();
      if (group_wide_.erase(value)) llvm::append_range(stale, value->users());
    }
  }

  // Empty if the copies would make the code grow faster than the kernel.
  [[nodiscard]] std::vector<Stretch> separate_stretches() const {
    std::int64_t budget = 3 * std::int64_t{source_.getInstructionCount()} + 1000;
    std::vector<Stretch> stretches;
    for (BasicBlock* start : starts_) {
      Stretch& stretch = stretches.emplace_back();
      stretch.insert(start);
      for (std::size_t index = 0; index < stretch.size(); ++index) {
        budget -= static_cast<std::int64_t>(stretch[index]->size());
        if (budget < 0) return {};
        for (BasicBlock* successor : llvm::successors(stretch[index])) {
          if (!state_of_.contains(successor)) stretch.insert(successor);
        }
      }
    }
    return stretches;
  }

  void create_function() {
    std::vector<llvm::Type*> types(kFirstX, builder_.getPtrTy());
    types.resize(kGroupArgumentCount, builder_.getInt64Ty());
    group_ = llvm::Function::Create(llvm::FunctionType::get(builder_.getVoidTy(), types, false),
                                    llvm::GlobalValue::ExternalLinkage, "", source_.getParent());
    for (unsigned argument = 0; argument < kFirstX; ++argument) {
      group_->addParamAttr(argument, llvm::Attribute::NoAlias);
      group_->addParamAttr(argument,
                           llvm::Attribute::getWithAlignment(group_->getContext(), llvm::Align(kBlockAlignment)));
      arguments_.at(argument) = group_->getArg(argument);
    }
    arguments_[kGroupX + 1] = group_->getArg(kGroupY);
    arguments_[kGroupX + 2] = group_->getArg(kGroupZ);
    builder_.SetInsertPoint(new_block());
  }

  BasicBlock* new_block() { return BasicBlock::Create(group_->getContext(), "", group_); }

  // A loop that runs at least once.
  void count(Value* first, Value* end, llvm::function_ref<void(Value*)> body) {
    BasicBlock* before = builder_.GetInsertBlock();
    BasicBlock* header = new_block();
    builder_.CreateBr(header);
    builder_.SetInsertPoint(header);
    llvm::PHINode* counter = builder_.CreatePHI(first->getType(), 2);
    counter->addIncoming(first, before);
    body(counter);
    Value* next = builder_.CreateAdd(counter, llvm::ConstantInt::get(first->getType(), 1), "", true, true);
    counter->addIncoming(next, builder_.GetInsertBlock());
    BasicBlock* after = new_block();
    builder_.CreateCondBr(builder_.CreateICmpEQ(next, end), after, header);
    builder_.SetInsertPoint(after);
  }

  void for_each_block(llvm::function_ref<void()> body) { for_each_block(3, builder_.getInt32(0), body); }

  void for_each_block(unsigned dimensions, Value* outer_index, llvm::function_ref<void()> body) {
    if (dimensions == 0) {
      Value* offset =
          builder_.CreateMul(builder_.CreateZExt(outer_index, builder_.getInt64Ty()), builder_.getInt64(frame_bytes_));
      arguments_[kFrame] = builder_.CreateInBoundsPtrAdd(group_->getArg(kSavedArena), offset);
      body();
      return;
    }
    const unsigned dimension = dimensions - 1;
    Value* blocks = builder_.getInt32(shape_.count.at(dimension));
    const auto at = [&](Value* position) {
      arguments_.at(kLocalIdX + dimension) =
          builder_.CreateMul(position, builder_.getInt32(shape_.step.at(dimension)), "", true, true);
      Value* index =
          builder_.CreateAdd(builder_.CreateMul(outer_index, blocks, "", true, true), position, "", true, true);
      for_each_block(dimension, index, body);
    };
    shape_.count.at(dimension) == 1 ? at(builder_.getInt32(0)) : count(builder_.getInt32(0), blocks, at);
  }

  // Copies `stretch` into the group function. Where it stops, the copy sets `next_` and goes to `done`.
  void copy_stretch(const Stretch& stretch, llvm::ValueToValueMapTy& copies, BasicBlock* done) {
    for (const auto [argument, value] : llvm::zip_equal(source_.args(), arguments_)) copies[&argument] = value;
    for (const BasicBlock* block : stretch) copies[block] = llvm::CloneBasicBlock(block, copies, "", group_);
    for (const BasicBlock* block : stretch) {
      auto* copy = llvm::cast<BasicBlock>(copies[block]);
      for (llvm::PHINode& phi : copy->phis()) {
        phi.removeIncomingValueIf([&](unsigned edge) { return !stretch.contains(phi.getIncomingBlock(edge)); }, false);
      }
      const auto resumed = state_of_.find(block->getSingleSuccessor());
      if (llvm::succ_empty(block) || resumed != state_of_.end()) {
        copy->getTerminator()->eraseFromParent();
        llvm::IRBuilder<> ending(copy);
        ending.CreateStore(ending.getInt32(resumed != state_of_.end() ? resumed->second : end_state()), next_);
        ending.CreateBr(done);
      }
      for (llvm::Instruction& instruction : *copy) {
        llvm::RemapInstruction(&instruction, copies, llvm::RF_NoModuleLevelChanges | llvm::RF_IgnoreMissingLocals);
      }
    }
  }

  void emit_stretches(const std::vector<Stretch>& stretches) {
    std::vector<BasicBlock*> entries;
    for (unsigned state = 0; state <= end_state(); ++state) entries.push_back(new_block());
    builder_.CreateBr(entries.front());
    for (const auto [stretch, entry] : llvm::zip(stretches, entries)) {
      builder_.SetInsertPoint(entry);
      emit_stretch(stretch);
      llvm::SmallSetVector<unsigned, 4> states;
      for (const BasicBlock* block : stretch) {
        if (llvm::succ_empty(block)) states.insert(end_state());
        if (const unsigned state = state_of_.lookup(block->getSingleSuccessor())) states.insert(state);
      }
      llvm::SwitchInst* choice = builder_.CreateSwitch(builder_.CreateLoad(builder_.getInt32Ty(), next_),
                                                       entries[states.empty() ? end_state() : states.pop_back_val()]);
      for (const unsigned state : states) choice->addCase(builder_.getInt32(state), entries[state]);
    }
    builder_.SetInsertPoint(entries.back());
  }

  void emit_stretch(const Stretch& stretch) {
    // Each block must start from the shared values as they were before the first block changed them.
    llvm::SmallVector<std::pair<Value*, Value*>> initial_values;
    for (BasicBlock* block : stretch) {
      for (llvm::Instruction& instruction : *block) {
        auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
        if (store == nullptr || !llvm::isa<llvm::AllocaInst>(store->getPointerOperand())) continue;
        initial_values.emplace_back(builder_.CreateLoad(store->getAccessType(), store->getPointerOperand()),
                                    store->getPointerOperand());
      }
    }
    for_each_block([&] {
      for (const auto& [value, variable] : initial_values) builder_.CreateStore(value, variable);
      llvm::ValueToValueMapTy copies;
      BasicBlock* done = new_block();
      copy_stretch(stretch, copies, done);
      builder_.CreateBr(llvm::cast<BasicBlock>(copies[stretch.front()]));
      builder_.SetInsertPoint(done);
    });
  }

  void emit_coroutines() {
    const auto state = [&] { return builder_.CreatePtrAdd(arguments_[kFrame], builder_.getInt64(state_offset_)); };
    for_each_block([&] { builder_.CreateStore(builder_.getInt32(0), state()); });

    llvm::AllocaInst* unfinished = variables_.emplace_back(llvm::IRBuilder<>(next_).CreateAlloca(builder_.getInt1Ty()));
    BasicBlock* round = new_block();
    builder_.CreateBr(round);
    builder_.SetInsertPoint(round);
    builder_.CreateStore(builder_.getFalse(), unfinished);
    for_each_block([&] {
      Stretch everything;
      everything.insert_range(llvm::make_pointer_range(source_));
      llvm::ValueToValueMapTy copies;
      BasicBlock* done = new_block();
      copy_stretch(everything, copies, done);
      Value* current = builder_.CreateLoad(builder_.getInt32Ty(), state());
      builder_.CreateStore(current, next_);
      llvm::SwitchInst* resume = builder_.CreateSwitch(current, done);
      for (const auto [index, start] : llvm::enumerate(starts_)) {
        resume->addCase(builder_.getInt32(index), llvm::cast<BasicBlock>(copies[start]));
      }
      builder_.SetInsertPoint(done);
      Value* next = builder_.CreateLoad(builder_.getInt32Ty(), next_);
      builder_.CreateStore(next, state());
      builder_.CreateStore(builder_.CreateOr(builder_.CreateLoad(builder_.getInt1Ty(), unfinished),
                                             builder_.CreateICmpNE(next, builder_.getInt32(end_state()))),
                           unfinished);
    });
    BasicBlock* end = new_block();
    builder_.CreateCondBr(builder_.CreateLoad(builder_.getInt1Ty(), unfinished), round, end);
    builder_.SetInsertPoint(end);
  }

  llvm::Function& source_;
  const BlockShape& shape_;
  llvm::IRBuilder<> builder_;
  llvm::Function* group_ = nullptr;

  std::vector<BasicBlock*> starts_;
  llvm::DenseMap<const BasicBlock*, unsigned> state_of_;
  bool in_step_ = true;
  llvm::DenseSet<const Value*> group_wide_;
  SavedValues saved_;
  std::uint64_t state_offset_ = 0;
  std::uint64_t frame_bytes_ = 0;

  std::array<Value*, kItemArgumentCount> arguments_{};  // What the block function's arguments are at this point.
  llvm::AllocaInst* next_ = nullptr;
  std::vector<llvm::AllocaInst*> variables_;
};

}  // namespace

llvm::Function* loop_over_groups(llvm::Function& block, const BlockShape& shape, ArenaSizes& arenas) {
  return GroupBuilder(block, shape).run(arenas);
}

}  // namespace teracl::compiler::cpu
