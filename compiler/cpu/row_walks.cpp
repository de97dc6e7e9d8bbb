#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/IVDescriptors.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

#include <bit>

#include "compiler/cpu/item_function.h"
#include "compiler/passes/divergence.h"
#include "compiler/passes/pass_runner.h"
#include "compiler/passes/primitives.h"

namespace teracl::compiler::cpu {
namespace {

// What each lane then loads at once. More would not fit the registers once it is transposed.
constexpr std::uint64_t kBytesPerLane = 32;
constexpr unsigned kMostSteps = 8;
constexpr std::size_t kInstructionBudget = 320;
// With half its lanes idle, a gather costs each busy lane about as much as this many scalar instructions.
constexpr std::size_t kInstructionsPerGather = 12;

constexpr unsigned kLongRow = 64;
// The instructions that may run one item at a time for the sake of a loop.
constexpr std::size_t kMostOutsideLoops = 64;

// The size of what `instruction` accesses, if it has a row for each lane and moves one such element an iteration.
std::optional<std::uint64_t> walked_bytes(llvm::Instruction& instruction, const llvm::Loop& loop,
                                          const Divergence& divergence, llvm::ScalarEvolution& evolution) {
  llvm::Value* pointer = llvm::getLoadStorePointerOperand(&instruction);
  if (pointer == nullptr || llvm::getLoadStoreAddressSpace(&instruction) == kPrivate) return std::nullopt;
  const llvm::DataLayout& layout = instruction.getDataLayout();
  const std::uint64_t bytes = layout.getTypeStoreSize(llvm::getLoadStoreType(&instruction));
  const Shape shape = divergence.shape_of(pointer);
  if (!shape.varying && std::abs(shape.stride) < static_cast<std::int64_t>(kBytesPerLane)) return std::nullopt;

  llvm::APInt displacement(layout.getIndexTypeSizeInBits(pointer->getType()), 0);
  auto* address =
      llvm::dyn_cast<llvm::GetElementPtrInst>(pointer->stripAndAccumulateConstantOffsets(layout, displacement, true));
  if (address == nullptr || !loop.isLoopInvariant(address->getPointerOperand())) return std::nullopt;
  const auto* index = llvm::dyn_cast<llvm::SCEVAddRecExpr>(evolution.getSCEV(address->getOperand(1)));
  if (index == nullptr || index->getLoop() != &loop) return std::nullopt;
  const auto* step = llvm::dyn_cast<llvm::SCEVConstant>(index->getStepRecurrence(evolution));
  const std::uint64_t scale = layout.getTypeAllocSize(address->getSourceElementType());
  return step != nullptr && step->getAPInt().abs() * scale == bytes ? std::optional(bytes) : std::nullopt;
}

// Whether `next` is `cursor` moved by one element or not at all, as the data decide.
bool is_step_of(const llvm::Value* next, const llvm::PHINode& cursor, unsigned depth = 3) {
  namespace match = llvm::PatternMatch;
  const llvm::Value* step = nullptr;
  const llvm::Value* condition = nullptr;
  if (next == &cursor) return true;
  if (match::match(next, match::m_c_Add(match::m_Specific(&cursor), match::m_Value(step)))) {
    return match::match(step, match::m_One()) ||
           (match::match(step, match::m_ZExt(match::m_Value(condition))) && condition->getType()->isIntegerTy(1));
  }
  if (depth == 0 || !llvm::isa<llvm::PHINode, llvm::SelectInst>(next)) return false;
  const auto choices = llvm::drop_begin(llvm::cast<llvm::User>(next)->operands(), llvm::isa<llvm::SelectInst>(next));
  return llvm::all_of(choices, [&](const llvm::Value* choice) { return is_step_of(choice, cursor, depth - 1); });
}

// Whether each lane reads or writes at a cursor of its own, as a merge or a filter does.
bool follows_cursor(llvm::Instruction& instruction, const llvm::Loop& loop, const Divergence& divergence) {
  const auto* address = llvm::dyn_cast_or_null<llvm::GetElementPtrInst>(llvm::getLoadStorePointerOperand(&instruction));
  if (address == nullptr || address->getAddressSpace() == kPrivate || !divergence.shape_of(address).varying)
    return false;
  const auto* cursor = llvm::dyn_cast<llvm::PHINode>(address->getOperand(1));
  return cursor != nullptr && cursor->getParent() == loop.getHeader() &&
         is_step_of(cursor->getIncomingValueForBlock(loop.getLoopLatch()), *cursor);
}

// As opposed to one that ids and arguments give, which tends to be long and about the same for neighbouring items.
bool has_length_from_memory(const llvm::Loop& loop, llvm::ScalarEvolution& evolution) {
  const llvm::SCEV* length = evolution.getBackedgeTakenCount(&loop);
  return llvm::isa<llvm::SCEVCouldNotCompute>(length) || llvm::SCEVExprContains(length, [](const llvm::SCEV* term) {
           const auto* unknown = llvm::dyn_cast<llvm::SCEVUnknown>(term);
           const auto* source = unknown != nullptr ? llvm::dyn_cast<llvm::Instruction>(unknown->getValue()) : nullptr;
           return source != nullptr && source->mayReadFromMemory() &&
                  !source->hasMetadata(llvm::LLVMContext::MD_invariant_load);
         });
}

// Whether an iteration needs nothing of the one before, but for counters and integer reductions.
bool has_independent_iterations(llvm::Loop& loop, llvm::ScalarEvolution& evolution) {
  return llvm::all_of(loop.getHeader()->phis(), [&](llvm::PHINode& phi) {
    llvm::RecurrenceDescriptor reduction;
    return phi.getType()->isIntOrPtrTy() && (llvm::isa<llvm::SCEVAddRecExpr>(evolution.getSCEV(&phi)) ||
                                             llvm::RecurrenceDescriptor::isReductionPHI(&phi, &loop, reduction));
  });
}

// Whether the loop may read what an earlier iteration wrote.
bool rereads_memory(const llvm::Loop& loop) {
  llvm::SmallDenseMap<const llvm::Value*, const llvm::Value*> stored;  // An address for each object.
  for (const bool stores : {true, false}) {
    for (const llvm::Instruction& access : *loop.getHeader()) {
      const llvm::Value* address = llvm::getLoadStorePointerOperand(&access);
      if (address == nullptr || access.mayWriteToMemory() != stores) continue;
      const llvm::Value* object = llvm::getUnderlyingObject(address);
      if (stores) stored.try_emplace(object, address);
      if (stored.contains(object) && stored.at(object) != address) return true;
    }
  }
  return false;
}

unsigned steps_to_unroll(const llvm::Loop& loop, const Divergence& divergence, llvm::ScalarEvolution& evolution) {
  // The body, and a latch that only jumps back.
  llvm::BasicBlock* body = loop.getHeader();
  if (loop.getNumBlocks() != 2 ||
      (!divergence.shape_of(body->getTerminator()).uniform() && has_length_from_memory(loop, evolution)))
    return 1;
  std::uint64_t steps = 1;
  for (llvm::Instruction& instruction : *body) {
    if (primitive_of(instruction) == Primitive::Barrier) return 1;
    steps =
        std::max(steps, kBytesPerLane / walked_bytes(instruction, loop, divergence, evolution).value_or(kBytesPerLane));
  }
  return std::bit_floor(std::min<std::uint64_t>({steps, kMostSteps, kInstructionBudget / body->size()}));
}

}  // namespace

bool walks_a_row(llvm::Instruction& access, const llvm::Loop& loop, const Divergence& divergence,
                 llvm::ScalarEvolution& evolution) {
  return walked_bytes(access, loop, divergence, evolution).has_value();
}

bool walks_rows_alone(PassRunner& passes, const BlockOrder& order, const Divergence& divergence) {
  const llvm::Function& item = passes.function();
  auto& evolution = passes.get<llvm::ScalarEvolutionAnalysis>();
  const auto loops = passes.get<llvm::LoopAnalysis>().getLoopsInPreorder();
  bool has_cursors = false;
  return llvm::all_of(loops, [&](llvm::Loop* loop) {
    if (!loop->isInnermost()) return true;
    std::size_t size = 0;
    std::size_t walks = 0;
    std::size_t cursors = 0;
    std::size_t accesses = 0;
    for (llvm::BasicBlock* block : loop->blocks()) {
      size += block->size();
      for (llvm::Instruction& instruction : *block) {
        const bool is_walk = walked_bytes(instruction, *loop, divergence, evolution).has_value();
        walks += is_walk ? 1 : 0;
        cursors += !is_walk && follows_cursor(instruction, *loop, divergence) ? 1 : 0;
        accesses += instruction.mayReadOrWriteMemory() ? 1 : 0;
      }
    }
    // The loops after one with cursors finish the rows that it left, wherever it stopped.
    has_cursors |= cursors != 0;
    if (has_cursors || has_length_from_memory(*loop, evolution)) {
      return divergence.route(order.index_of(loop->getLoopLatch())).deferred &&
             (walks + cursors) * kInstructionsPerGather >= size;
    }
    const unsigned trips = evolution.getSmallConstantMaxTripCount(loop);
    return walks != 0 && walks == accesses && loop->getNumBlocks() == 2 && (trips == 0 || trips >= kLongRow) &&
           item.getInstructionCount() <= loops.size() * size + kMostOutsideLoops &&
           has_independent_iterations(*loop, evolution) && !rereads_memory(*loop);
  });
}

bool unroll_row_walks(llvm::Function& item, const LaneLayout& lanes) {
  const BlockOrder order(item);
  if (order.loops().empty()) return false;
  const Divergence divergence(order, argument_shapes(item, lanes), lanes.width);
  PassRunner passes(item);
  auto& loops = passes.get<llvm::LoopAnalysis>();
  auto& evolution = passes.get<llvm::ScalarEvolutionAnalysis>();
  llvm::SmallVector<std::pair<llvm::Loop*, unsigned>> chosen;
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (const unsigned steps = steps_to_unroll(*loop, divergence, evolution); steps > 1)
      chosen.emplace_back(loop, steps);
  }

  auto& dominators = passes.get<llvm::DominatorTreeAnalysis>();
  llvm::OptimizationRemarkEmitter remarks(&item, nullptr);
  for (const auto& [loop, steps] : chosen) {
    // LLVM wants the test in the latch.
    llvm::MergeBlockIntoPredecessor(loop->getLoopLatch(), nullptr, &loops, nullptr, nullptr,
                                    /*PredecessorWithTwoSuccessors=*/true, &dominators);
    evolution.forgetLoop(loop);
    llvm::UnrollLoopOptions options{};
    options.Count = steps;
    options.Runtime = true;
    options.AllowExpensiveTripCount = true;
    llvm::UnrollLoop(loop, options, &loops, &evolution, &dominators, &passes.get<llvm::AssumptionAnalysis>(),
                     &passes.get<llvm::TargetIRAnalysis>(), &remarks, /*PreserveLCSSA=*/true);
  }
  // Unrolling leaves assumptions, which are no part of a lowered kernel.
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(item))) {
    if (llvm::isa<llvm::AssumeInst>(instruction)) instruction.eraseFromParent();
  }
  return !chosen.empty();
}

}  // namespace teracl::compiler::cpu
