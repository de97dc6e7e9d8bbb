#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/passes/lowering_passes.h"
#include "compiler/passes/pass_runner.h"
#include "compiler/passes/primitives.h"

namespace teracl::compiler {
namespace {

namespace match = llvm::PatternMatch;

std::optional<unsigned> known_address_space(const llvm::Value& pointer) {
  llvm::SmallVector<const llvm::Value*> origins;
  llvm::getUnderlyingObjects(&pointer, origins, nullptr, /*MaxLookup=*/0);
  if (origins.empty()) return std::nullopt;
  const auto space_of = [](const llvm::Value* origin) { return origin->getType()->getPointerAddressSpace(); };
  const unsigned space = space_of(origins.front());
  return space != kGeneric && llvm::all_equal(llvm::map_range(origins, space_of)) ? std::optional(space) : std::nullopt;
}

bool writes_between(const llvm::Instruction& first, const llvm::Instruction& last) {
  return std::any_of(first.getIterator(), last.getIterator(),
                     [](const llvm::Instruction& instruction) { return instruction.mayWriteToMemory(); });
}

// The components in which an insertion or a shuffle differs from its first operand. Empty unless some stay.
llvm::SmallVector<unsigned> components_set(const llvm::Instruction& update) {
  const auto* type = llvm::dyn_cast<llvm::FixedVectorType>(update.getType());
  llvm::SmallVector<unsigned> set;
  if (const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&update); shuffle && !shuffle->changesLength()) {
    for (const auto [lane, source] : llvm::enumerate(shuffle->getShuffleMask())) {
      if (std::cmp_not_equal(source, lane)) set.push_back(lane);
    }
    if (set.size() == type->getNumElements()) set.clear();
  } else if (llvm::isa<llvm::InsertElementInst>(update)) {
    const auto* index = llvm::dyn_cast<llvm::ConstantInt>(update.getOperand(2));
    if (index != nullptr && !index->uge(type->getNumElements())) set.push_back(index->getZExtValue());
  }
  return set;
}

bool narrow_component_store(llvm::StoreInst& store) {
  auto* update = llvm::dyn_cast<llvm::Instruction>(store.getValueOperand());
  const auto set = update != nullptr ? components_set(*update) : llvm::SmallVector<unsigned>();
  auto* load = !set.empty() ? llvm::dyn_cast<llvm::LoadInst>(update->getOperand(0)) : nullptr;
  if (load == nullptr || !load->isSimple() || !store.isSimple() || load->getParent() != store.getParent() ||
      load->getPointerOperand() != store.getPointerOperand() || store.getPointerAddressSpace() == kPrivate ||
      update->getType()->isIntOrIntVectorTy(1) || writes_between(*load, store)) {
    return false;
  }
  llvm::IRBuilder<> builder(&store);
  for (const unsigned lane : set) {
    llvm::Value* component = llvm::findScalarElement(update, lane);
    if (component == nullptr) {
      const unsigned lanes = llvm::cast<llvm::FixedVectorType>(update->getType())->getNumElements();
      const unsigned source = llvm::cast<llvm::ShuffleVectorInst>(update)->getMaskValue(lane);
      component = builder.CreateExtractElement(update->getOperand(source / lanes), source % lanes);
    }
    const std::uint64_t offset = lane * store.getDataLayout().getTypeAllocSize(component->getType());
    llvm::Value* address = builder.CreateConstInBoundsGEP1_32(builder.getInt8Ty(), store.getPointerOperand(), offset);
    builder.CreateAlignedStore(component, address, llvm::commonAlignment(store.getAlign(), offset));
  }
  store.eraseFromParent();
  return true;
}

llvm::BinaryOperator* contractible_product(llvm::Value* value) {
  auto* product = llvm::dyn_cast<llvm::BinaryOperator>(value);
  const bool is_product = product != nullptr && product->getOpcode() == llvm::Instruction::FMul;
  return is_product && product->hasAllowContract() && product->hasOneUse() ? product : nullptr;
}

void contract(llvm::BinaryOperator& sum) {
  const bool subtracts = sum.getOpcode() == llvm::Instruction::FSub;
  if ((!subtracts && sum.getOpcode() != llvm::Instruction::FAdd) || !sum.hasAllowContract()) return;
  for (const unsigned side : {0U, 1U}) {
    llvm::BinaryOperator* product = contractible_product(sum.getOperand(side));
    if (product == nullptr) continue;
    llvm::IRBuilder<> builder(&sum);
    builder.setFastMathFlags(sum.getFastMathFlags() & product->getFastMathFlags());
    llvm::Value* factor = product->getOperand(0);
    llvm::Value* addend = sum.getOperand(1 - side);
    if (subtracts && side == 0) addend = builder.CreateFNeg(addend);
    if (subtracts && side == 1) factor = builder.CreateFNeg(factor);
    replace_and_erase(sum, builder.CreateIntrinsic(llvm::Intrinsic::fmuladd, {sum.getType()},
                                                   {factor, product->getOperand(1), addend}));
    product->eraseFromParent();
    return;
  }
}

// Whether each value that reaches `value` through phis and selects is zero, or a remainder of the same kind by the
// same divisor.
bool is_like_remainder(llvm::Value* value, const llvm::BinaryOperator& remainder,
                       const llvm::DominatorTree& dominators) {
  constexpr std::size_t kMostSources = 16;
  llvm::SmallSetVector<llvm::Value*, kMostSources> sources;
  sources.insert(value);
  for (std::size_t next = 0; next < sources.size(); ++next) {
    llvm::Value* source = sources[next];
    // A loop may compute the divisor anew after the remainder that it carries.
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(source);
    if (phi != nullptr && !dominators.dominates(remainder.getOperand(1), phi)) return false;
    if (llvm::isa<llvm::PHINode, llvm::SelectInst>(source) && sources.size() < kMostSources) {
      sources.insert_range(
          llvm::drop_begin(llvm::cast<llvm::User>(source)->operand_values(), llvm::isa<llvm::SelectInst>(source)));
    } else if (!match::match(source, match::m_Zero()) &&
               !match::match(source, match::m_BinOp(remainder.getOpcode(), match::m_Value(),
                                                    match::m_Specific(remainder.getOperand(1))))) {
      return false;
    }
  }
  return true;
}

// InstCombine makes one remainder of a loop's first and its later ones. This gives each edge its own again.
bool split_remainder(llvm::BinaryOperator& remainder, llvm::DominatorTree& dominators) {
  auto* phi = llvm::dyn_cast<llvm::PHINode>(remainder.getOperand(0));
  const auto is_step = [&](llvm::Value* value) {
    return match::match(value, match::m_Add(match::m_Specific(&remainder), match::m_One()));
  };
  if (phi == nullptr || phi->getNumIncomingValues() != 2 || !phi->hasOneUse() ||
      phi->getParent() != remainder.getParent() || llvm::none_of(phi->incoming_values(), is_step) ||
      !dominators.dominates(remainder.getOperand(1), phi)) {
    return false;
  }
  // Ahead of a test that the divisor is not zero, a remainder would let LLVM take the test for granted.
  llvm::BasicBlock* before = phi->getIncomingBlock(is_step(phi->getIncomingValue(0)) ? 1 : 0);
  if (before->getSingleSuccessor() == nullptr) llvm::SplitEdge(before, phi->getParent(), &dominators);
  for (auto [value, source] : llvm::zip_equal(phi->incoming_values(), phi->blocks())) {
    value =
        llvm::IRBuilder<>(source->getTerminator()).CreateBinOp(remainder.getOpcode(), value, remainder.getOperand(1));
  }
  replace_and_erase(remainder, phi);
  return true;
}

}  // namespace

bool fold_local_size(llvm::Function& function, const Extent& local_size) {
  bool changed = false;
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(function)) {
    const std::optional<Primitive> primitive = primitive_of(*call);
    if (primitive != Primitive::LocalSize && primitive != Primitive::LocalId) continue;
    const std::uint64_t size = local_size.at(dimension_of(*call));
    if (primitive == Primitive::LocalSize || size == 1) {
      replace_and_erase(*call, llvm::ConstantInt::get(call->getType(), primitive == Primitive::LocalSize ? size : 0));
    } else {
      call->addRangeRetAttr({llvm::APInt(32, 0), llvm::APInt(32, size)});
    }
    changed = true;
  }
  return changed;
}

bool fold_address_spaces(llvm::Function& function) {
  bool changed = false;
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(function)) {
    if (primitive_of(*call) != Primitive::AddressSpaceOf) continue;
    if (const std::optional<unsigned> space = known_address_space(*call->getArgOperand(0))) {
      replace_and_erase(*call, llvm::ConstantInt::get(call->getType(), *space));
      changed = true;
    }
  }
  return changed;
}

bool fold_null_casts(llvm::Function& function) {
  bool changed = false;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    for (llvm::Use& operand : instruction.operands()) {
      const auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastOperator>(operand);
      if (cast == nullptr || !llvm::isa<llvm::ConstantPointerNull>(cast->getPointerOperand())) continue;
      operand = llvm::Constant::getNullValue(cast->getType());
      changed = true;
    }
  }
  return changed;
}

bool soften_poison_lanes(llvm::Function& function) {
  const std::vector<llvm::ShuffleVectorInst*> shuffles = instructions_of<llvm::ShuffleVectorInst>(function);
  for (llvm::ShuffleVectorInst* shuffle : shuffles) {
    auto* type = llvm::cast<llvm::FixedVectorType>(shuffle->getOperand(1)->getType());
    if (llvm::isa<llvm::PoisonValue>(shuffle->getOperand(1))) shuffle->setOperand(1, llvm::UndefValue::get(type));
    llvm::SmallVector<int, 16> mask(shuffle->getShuffleMask());
    std::ranges::replace(mask, llvm::PoisonMaskElem, static_cast<int>(type->getNumElements()));
    shuffle->setShuffleMask(mask);
  }
  return !shuffles.empty();
}

bool narrow_component_stores(llvm::Function& function) {
  bool changed = false;
  for (llvm::StoreInst* store : instructions_of<llvm::StoreInst>(function)) changed |= narrow_component_store(*store);
  return changed;
}

bool settle_contraction(llvm::Function& function) {
  std::vector<llvm::BinaryOperator*> sums = instructions_of<llvm::BinaryOperator>(function);
  std::erase_if(sums, [](const auto* operation) { return operation->getOpcode() == llvm::Instruction::FMul; });
  for (llvm::BinaryOperator* sum : sums) contract(*sum);
  bool changed = false;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (!llvm::isa<llvm::FPMathOperator>(instruction)) continue;
    changed |= instruction.hasAllowContract() || instruction.hasAllowReassoc();
    instruction.setHasAllowContract(false);
    instruction.setHasAllowReassoc(false);
  }
  return changed;
}

bool restore_sign_extensions(llvm::Function& function) {
  bool changed = false;
  for (llvm::BinaryOperator* shift : instructions_of<llvm::BinaryOperator>(function)) {
    llvm::Value* wide = nullptr;
    std::uint64_t amount = 0;
    if (!shift->getType()->isIntegerTy(64) ||
        !match::match(shift, match::m_AShr(match::m_Shl(match::m_Value(wide), match::m_SpecificInt(32)),
                                           match::m_ConstantInt(amount))) ||
        amount > 32) {
      continue;
    }
    llvm::IRBuilder<> builder(shift);
    llvm::Value* extended = builder.CreateSExt(builder.CreateTrunc(wide, builder.getInt32Ty()), shift->getType());
    replace_and_erase(*shift, amount == 32 ? extended : builder.CreateShl(extended, 32 - amount, "", false, true));
    changed = true;
  }
  return changed;
}

bool relax_volatile_indices(llvm::Function& function) {
  bool changed = false;
  for (llvm::AllocaInst* variable : instructions_of<llvm::AllocaInst>(function)) {
    if (!variable->getAllocatedType()->isIntegerTy()) continue;
    llvm::SmallVector<llvm::User*> others;
    llvm::copy_if(variable->users(), std::back_inserter(others),
                  [](const llvm::User* user) { return !llvm::isa<llvm::LoadInst, llvm::LifetimeIntrinsic>(user); });
    auto* store = others.size() == 1 ? llvm::dyn_cast<llvm::StoreInst>(others.front()) : nullptr;
    if (store == nullptr || !store->isVolatile() || store->getPointerOperand() != variable ||
        llvm::isa<llvm::Constant>(store->getValueOperand())) {
      continue;
    }
    store->setVolatile(false);
    for (llvm::User* user : variable->users()) {
      if (auto* load = llvm::dyn_cast<llvm::LoadInst>(user)) load->setVolatile(false);
    }
    changed = true;
  }
  return changed;
}

bool wrap_counters_without_dividing(PassRunner& passes) {
  bool has_split = false;
  for (llvm::BinaryOperator* step : instructions_of<llvm::BinaryOperator>(passes.function())) {
    if (match::match(step, match::m_IRem(match::m_Value(), match::m_Value())))
      has_split |= split_remainder(*step, passes.get<llvm::DominatorTreeAnalysis>());
  }
  std::vector<llvm::BinaryOperator*> steps = instructions_of<llvm::BinaryOperator>(passes.function());
  std::erase_if(steps, [&](llvm::BinaryOperator* step) {
    llvm::Value* counter = nullptr;
    return !match::match(step,
                         match::m_IRem(match::m_Add(match::m_Value(counter), match::m_One()), match::m_Value())) ||
           !is_like_remainder(counter, *step, passes.get<llvm::DominatorTreeAnalysis>());
  });
  for (llvm::BinaryOperator* step : steps) {
    llvm::IRBuilder<> builder(step);
    llvm::Value* next = step->getOperand(0);
    llvm::Value* end = step->getOperand(1);
    if (step->getOpcode() == llvm::Instruction::SRem)
      end = builder.CreateSelect(builder.CreateIsNeg(end), builder.CreateNeg(end), end);
    replace_and_erase(*step, builder.CreateSelect(builder.CreateICmpEQ(next, end),
                                                  llvm::Constant::getNullValue(next->getType()), next));
  }
  return has_split || !steps.empty();
}

}  // namespace teracl::compiler
