// Widening gives each component of a vector a register of lanes, which takes shuffles after a load and before a store.
// Where every component goes through the same operations, it does not matter which register holds what.
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/cpu/item_function.h"
#include "compiler/passes/divergence.h"

namespace teracl::compiler::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;
using Bundle = llvm::SmallVector<Value*, 4>;  // A value for each component.

constexpr unsigned kDeepestExpression = 64;

// Whether the access moves whole vectors: back to back, or far enough apart that each lane moves its own.
bool moves_whole_vectors(Instruction& access, const Divergence& divergence) {
  llvm::Type* type = llvm::getLoadStoreType(&access);
  const Shape address = divergence.shape_of(llvm::getLoadStorePointerOperand(&access));
  const unsigned bits = type->getScalarSizeInBits();
  if (!type->isVectorTy() || bits < 8 || bits > 64 || !llvm::isPowerOf2_32(bits)) return false;
  const auto bytes = static_cast<std::int64_t>(access.getDataLayout().getTypeStoreSize(type).getFixedValue());
  if (!address.varying && address.stride == bytes) return true;
  // A shorter vector is gathered as one integer.
  return bytes > 8 && llvm::isPowerOf2_64(bytes) && (address.varying || std::abs(address.stride) > 2 * bytes);
}

// The instructions that compute what one store writes.
class Expression {
 public:
  Expression(llvm::StoreInst& store, const Divergence& divergence) : store_(store), divergence_(divergence) {}

  void mark_if_componentwise() {
    members_.insert(&store_);
    if (!add_stored_value() || !llvm::all_of(members_, [&](Instruction* member) { return stays_inside(*member); })) {
      return;
    }
    for (Instruction* member : members_) {
      if (member->mayReadOrWriteMemory())
        member->setMetadata(kInMemoryOrder, llvm::MDNode::get(store_.getContext(), {}));
    }
  }

 private:
  static unsigned size_of(const Value* vector) {
    return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
  }

  bool stays_inside(Instruction& member) const {
    return member.getParent() == store_.getParent() && llvm::all_of(member.users(), [&](llvm::User* user) {
             return members_.contains(llvm::cast<Instruction>(user));
           });
  }

  bool add_load(Value* value) {
    auto* load = llvm::dyn_cast<llvm::LoadInst>(value);
    if (load == nullptr || !moves_whole_vectors(*load, divergence_) ||
        size_of(load) != size_of(store_.getValueOperand())) {
      return false;
    }
    members_.insert(load);
    return true;
  }

  bool add_stored_value() {
    Value* vector = store_.getValueOperand();
    if (add_load(vector)) return true;
    Bundle components(size_of(vector));
    for (; auto* insertion = llvm::dyn_cast<llvm::InsertElementInst>(vector); vector = insertion->getOperand(0)) {
      const std::uint64_t index = llvm::cast<llvm::ConstantInt>(insertion->getOperand(2))->getLimitedValue();
      if (index >= components.size() || components[index] != nullptr) return false;
      components[index] = insertion->getOperand(1);
      members_.insert(insertion);
    }
    return !llvm::is_contained(components, nullptr) && add(components, kDeepestExpression);
  }

  bool add(const Bundle& bundle, unsigned depth) {
    if (llvm::all_equal(bundle)) return divergence_.shape_of(bundle.front()).same_in_lanes();
    const auto [known, is_new] = bundles_.try_emplace(bundle.front(), bundle);
    if (!is_new) return known->second == bundle;
    auto* first = llvm::dyn_cast<Instruction>(bundle.front());
    const auto is_alike = [&](const Value* value) {
      const auto* other = llvm::dyn_cast<Instruction>(value);
      return other != nullptr && other->isSameOperationAs(first) && other->hasSameSubclassOptionalData(first);
    };
    if (depth == 0 || first == nullptr || !llvm::all_of(bundle, is_alike)) return false;
    for (Value* value : bundle) members_.insert(llvm::cast<Instruction>(value));
    const auto operands = [&](unsigned index) {
      return llvm::map_to_vector<4>(bundle,
                                    [&](Value* value) { return llvm::cast<Instruction>(value)->getOperand(index); });
    };
    if (llvm::isa<llvm::ExtractElementInst>(first)) {
      return llvm::all_equal(operands(0)) && add_load(first->getOperand(0)) &&
             llvm::all_of(llvm::enumerate(operands(1)), [](const auto& index) {
               return llvm::cast<llvm::ConstantInt>(index.value())->equalsInt(index.index());
             });
    }
    return ignores_masks(*first) && llvm::all_of(first->operands(), [&](const llvm::Use& operand) {
             return add(operands(operand.getOperandNo()), depth - 1);
           });
  }

  // A mask says which items are active, and a register in memory order holds other items.
  static bool ignores_masks(const Instruction& instruction) {
    if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
      return llvm::isTriviallyVectorizable(call->getIntrinsicID());
    }
    return llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::CastInst, llvm::CmpInst, llvm::SelectInst,
                     llvm::FreezeInst>(instruction) &&
           !instruction.isIntDivRem() && !instruction.getType()->isVectorTy();
  }

  llvm::StoreInst& store_;
  const Divergence& divergence_;
  llvm::SmallPtrSet<Instruction*, 32> members_;
  llvm::DenseMap<const Value*, Bundle> bundles_;  // By their first value.
};

}  // namespace

void keep_memory_order(llvm::Function& item, const LaneLayout& lanes) {
  llvm::SmallVector<llvm::StoreInst*> stores;
  for (Instruction& instruction : llvm::instructions(item)) {
    auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
    if (store != nullptr && store->getAccessType()->isVectorTy()) stores.push_back(store);
  }
  if (stores.empty()) return;
  const BlockOrder order(item);
  const Divergence divergence(order, argument_shapes(item, lanes), lanes.width);
  for (llvm::StoreInst* store : stores) {
    if (moves_whole_vectors(*store, divergence)) Expression(*store, divergence).mark_if_componentwise();
  }
}

}  // namespace teracl::compiler::cpu
