// Guards and clamps keep items inside a picture or an array, and matter only to the few blocks at its edges. The other
// blocks run a copy of the code without them, which needs no masks and whose addresses count up.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Scalar/InstSimplifyPass.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/cpu/item_function.h"
#include "compiler/error.h"
#include "compiler/passes/lowering_passes.h"
#include "compiler/passes/pass_runner.h"

namespace teracl::compiler::cpu {
namespace {

using llvm::BasicBlock;
using llvm::ICmpInst;
using llvm::Instruction;
using llvm::Value;

using Expectations = llvm::DenseMap<const Value*, bool>;

void expect(Value* condition, bool outcome, Expectations& expectations) {
  namespace match = llvm::PatternMatch;
  for (llvm::SmallVector<Value*> parts{condition}; !parts.empty();) {
    Value* part = parts.pop_back_val();
    Value* left = nullptr;
    Value* right = nullptr;
    if (expectations.try_emplace(part, outcome).second &&
        (outcome ? match::match(part, match::m_LogicalAnd(match::m_Value(left), match::m_Value(right)))
                 : match::match(part, match::m_LogicalOr(match::m_Value(left), match::m_Value(right))))) {
      parts.append({left, right});
    }
  }
}

// The conditions that guard the bulk of the code, and leave an item that fails them little else to do.
Expectations expectations_in(llvm::Function& item) {
  const llvm::DominatorTree dominators(item);
  llvm::DenseMap<const BasicBlock*, std::size_t> dominated;
  for (const llvm::DomTreeNode* node : llvm::post_order(dominators.getRootNode())) {
    const std::size_t size = dominated[node->getBlock()] += node->getBlock()->size();
    if (node->getIDom() != nullptr) dominated[node->getIDom()->getBlock()] += size;
  }
  const auto behind = [&](const BasicBlock* side) { return side->hasNPredecessors(1) ? dominated.lookup(side) : 0; };
  const std::size_t body = dominated.lookup(&item.getEntryBlock()) - item.getEntryBlock().size();
  Expectations expectations;
  for (llvm::BranchInst* branch : instructions_of<llvm::BranchInst>(item)) {
    if (!branch->isConditional()) continue;
    const std::size_t taken = behind(branch->getSuccessor(0));
    const std::size_t skipped = behind(branch->getSuccessor(1));
    const auto [less, more] = std::minmax(taken, skipped);
    if (2 * more >= body && 3 * less <= more) expect(branch->getCondition(), taken > skipped, expectations);
  }
  return expectations;
}

// Takes the likely outcome of each comparison of an item's position with an edge for granted, and writes a function
// that finds out whether it holds.
class Assumer {
 public:
  Assumer(llvm::Function& interior, const LaneLayout& lanes)
      : interior_(interior),
        expectations_(expectations_in(interior)),
        test_(llvm::Function::Create(interior.getFunctionType(), interior.getLinkage(), "", interior.getParent())),
        builder_(BasicBlock::Create(interior.getContext(), "", test_)) {
    for (const auto [argument, copy] : llvm::zip_equal(interior.args(), test_->args())) {
      const unsigned number = argument.getArgNo();
      known_[&argument] = {.in_test = &copy,
                           .moves = number == lanes.lane_argument || number == lanes.row_argument,
                           .has_group = number >= kGroupX && number < kLocalIdX};
    }
  }

  // Null if there was nothing to assume. The test runs a fence for an item that is not in the interior.
  llvm::Function* run() {
    for (BasicBlock* block : llvm::ReversePostOrderTraversal(&interior_)) {
      for (Instruction& instruction : *block) {
        if (!assume(instruction)) follow(instruction);
      }
    }
    if (is_inside_ == nullptr) {
      test_->eraseFromParent();
      return nullptr;
    }
    Instruction* end = builder_.CreateRetVoid();
    builder_.SetInsertPoint(llvm::SplitBlockAndInsertIfElse(is_inside_, end, /*Unreachable=*/false));
    builder_.CreateFence(llvm::AtomicOrdering::AcquireRelease);
    return test_;
  }

 private:
  // Of a value that the ids and the launch alone decide.
  struct Origin {
    Value* in_test = nullptr;
    bool moves = false;  // It is linear in the ids that differ within a block.
    bool has_group = false;
    bool is_shifted = false;  // It is a global id with something added.
  };

  [[nodiscard]] Origin origin_of(Value* value) const {
    return llvm::isa<llvm::Constant>(value) ? Origin{value} : known_.lookup(value);
  }

  static bool is_sum(const Value* value) {
    const auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(value);
    return operation != nullptr &&
           (operation->getOpcode() == Instruction::Add || operation->getOpcode() == Instruction::Sub);
  }

  static bool is_linear(const Instruction& instruction) {
    constexpr std::array kOpcodes{Instruction::Add, Instruction::Sub, Instruction::Mul, Instruction::Shl};
    const auto* disjoint = llvm::dyn_cast<llvm::PossiblyDisjointInst>(&instruction);
    return llvm::is_contained(kOpcodes, instruction.getOpcode()) || (disjoint != nullptr && disjoint->isDisjoint()) ||
           llvm::isa<llvm::TruncInst, llvm::ZExtInst, llvm::SExtInst>(instruction);
  }

  static bool may_run_first(const Instruction& instruction) {
    if (instruction.hasMetadata(llvm::LLVMContext::MD_invariant_load)) return instruction.getParent()->isEntryBlock();
    return !instruction.mayReadOrWriteMemory() && llvm::isSafeToSpeculativelyExecute(&instruction);
  }

  void follow(Instruction& instruction) {
    Origin origin;
    for (Value* operand : instruction.operands()) {
      const Origin source = origin_of(operand);
      if (source.in_test == nullptr) return;
      origin.moves |= source.moves;
      origin.has_group |= source.has_group;
      origin.is_shifted |= source.is_shifted || (source.moves && source.has_group && is_sum(&instruction));
    }
    if (!(origin.moves ? is_linear(instruction) : may_run_first(instruction))) return;
    Instruction* copy = builder_.Insert(instruction.clone());
    if (!instruction.getParent()->isEntryBlock()) copy->dropUBImplyingAttrsAndMetadata();
    for (llvm::Use& operand : copy->operands()) operand.set(origin_of(operand).in_test);
    origin.in_test = copy;
    known_[&instruction] = origin;
  }

  static bool is_small_constant(const Value* edge) {
    constexpr unsigned kWidestBorder = 16;
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(edge);
    return constant != nullptr && constant->getValue().abs().ule(kWidestBorder);
  }

  // Where no branch gives a hint, a small constant is a lower edge, and `x + 1 < n` and `x < n - 1` are upper ones.
  // `x < n` may be either, and a wrong guess would send every block to the slower copy.
  [[nodiscard]] std::optional<bool> likely_outcome(const ICmpInst& comparison, unsigned position) const {
    if (comparison.isEquality()) return comparison.getPredicate() == ICmpInst::ICMP_NE;
    if (const auto hint = expectations_.find(&comparison); hint != expectations_.end()) return hint->second;
    const Value* edge = comparison.getOperand(1 - position);
    const bool is_lower = is_small_constant(edge);
    if (!is_lower && !is_sum(edge) && !origin_of(comparison.getOperand(position)).is_shifted) return std::nullopt;
    const ICmpInst::Predicate order = position == 0 ? comparison.getPredicate() : comparison.getSwappedPredicate();
    return (ICmpInst::isGT(order) || ICmpInst::isGE(order)) == is_lower;
  }

  bool assume(Instruction& instruction) {
    if (!llvm::isa<ICmpInst, llvm::MinMaxIntrinsic>(instruction)) return false;
    const Origin left = origin_of(instruction.getOperand(0));
    const Origin right = origin_of(instruction.getOperand(1));
    if (left.in_test == nullptr || right.in_test == nullptr || left.moves == right.moves ||
        !(left.has_group || right.has_group)) {
      return false;
    }
    const unsigned position = left.moves ? 0 : 1;
    ICmpInst::Predicate assumed{};
    if (const auto* comparison = llvm::dyn_cast<ICmpInst>(&instruction)) {
      const std::optional<bool> outcome = likely_outcome(*comparison, position);
      if (!outcome) return false;
      assumed = *outcome ? comparison->getPredicate() : comparison->getInversePredicate();
      instruction.replaceAllUsesWith(builder_.getInt1(*outcome));
    } else {
      assumed = ICmpInst::getNonStrictPredicate(llvm::cast<llvm::MinMaxIntrinsic>(instruction).getPredicate());
      const Value* edge = instruction.getOperand(1 - position);
      if (llvm::isa<llvm::Constant>(edge) && is_small_constant(edge) != ICmpInst::isGE(assumed)) return false;
      if (position == 1) assumed = ICmpInst::getSwappedPredicate(assumed);
      instruction.replaceAllUsesWith(instruction.getOperand(position));
    }
    // An item that fails one comparison may make poison of the next.
    Value* holds = builder_.CreateFreeze(builder_.CreateICmp(assumed, left.in_test, right.in_test));
    is_inside_ = is_inside_ == nullptr ? holds : builder_.CreateAnd(is_inside_, holds);
    return true;
  }

  llvm::Function& interior_;
  Expectations expectations_;
  llvm::Function* test_;
  llvm::IRBuilder<> builder_;
  llvm::DenseMap<const Value*, Origin> known_;
  Value* is_inside_ = nullptr;
};

// SimplifyCFG would do more than the contract of a lowered kernel allows.
bool fold_decided_branches(llvm::Function& function) {
  llvm::removeUnreachableBlocks(function);
  for (BasicBlock& block : llvm::make_early_inc_range(function)) llvm::MergeBlockIntoPredecessor(&block);
  return true;
}

void simplify(llvm::Function& interior) {
  PassRunner passes(interior);
  passes.run(llvm::InstSimplifyPass());
  passes.run("fold_decided_branches", fold_decided_branches);
  passes.run(llvm::InstSimplifyPass());
  normalize_flow(passes);
}

llvm::SmallVector<Value*> arguments_of(llvm::Function& function) {
  return llvm::to_vector_of<Value*>(llvm::make_pointer_range(function.args()));
}

// Ends the function at `marker`, after a call of `row_function` for each row.
void finish_row_by_row(Instruction& marker, llvm::Function& row_function, const LaneLayout& lanes) {
  llvm::IRBuilder<> builder(&marker);
  llvm::SmallVector<Value*> arguments = arguments_of(*marker.getFunction());
  if (lanes.rows > 1) {
    const auto [body, row] = llvm::SplitBlockAndInsertSimpleForLoop(builder.getInt32(lanes.rows), marker.getIterator());
    builder.SetInsertPoint(body);
    Value*& id = arguments[lanes.row_argument];
    id = builder.CreateAdd(id, builder.CreateMul(row, builder.getInt32(lanes.row_step)));
  }
  builder.CreateCall(&row_function, arguments);
  BasicBlock* last = marker.getParent();
  llvm::changeToUnreachable(&marker);
  llvm::ReplaceInstWithInst(last->getTerminator(), llvm::ReturnInst::Create(last->getContext()));
}

}  // namespace

llvm::Function* widen_interior_apart(llvm::Function& item, const LaneLayout& lanes, Widening widen_item) {
  // The copy for the edges has one row, so it adds most to the time to compile where the other has no more.
  constexpr unsigned kLargestForOneRow = 600;
  if (!barriers_of(item).empty() || (lanes.rows == 1 && item.getInstructionCount() > kLargestForOneRow))
    return widen_item(item, lanes);
  llvm::ValueToValueMapTy copies;
  llvm::Function* interior = llvm::CloneFunction(&item, copies);
  llvm::Function* test = Assumer(*interior, lanes).run();
  if (test == nullptr) {
    interior->eraseFromParent();
    return widen_item(item, lanes);
  }
  simplify(*interior);
  llvm::Function* block = widen_item(*test, lanes);
  llvm::IRBuilder<>(instructions_of<llvm::ReturnInst>(*block).front())
      .CreateCall(widen_item(*interior, lanes), arguments_of(*block));
  LaneLayout one_row = lanes;
  one_row.rows = 1;
  const std::vector<llvm::FenceInst*> markers = instructions_of<llvm::FenceInst>(*block);
  if (markers.size() != 1) throw CompileError("internal error: widening lost or repeated the test for an edge");
  finish_row_by_row(*markers.front(), *widen_item(item, one_row), lanes);
  return block;
}

}  // namespace teracl::compiler::cpu
