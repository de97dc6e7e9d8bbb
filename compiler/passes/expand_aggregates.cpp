#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/bitcode.h"
#include "compiler/error.h"
#include "compiler/passes/lowering_passes.h"

namespace teracl::compiler {
namespace {

constexpr std::uint64_t kLargeAggregateBytes = 256;
constexpr std::uint64_t kMaxLeaves = 65536;

// One scalar or vector inside an aggregate.
struct Leaf {
  llvm::Type* type;
  std::uint64_t offset;
};

using Values = std::vector<llvm::Value*>;

std::uint64_t count_leaves(llvm::Type* type) {
  if (type->isArrayTy()) {
    return llvm::SaturatingMultiply(type->getArrayNumElements(), count_leaves(type->getArrayElementType()));
  }
  if (!type->isStructTy()) return 1;
  std::uint64_t count = 0;
  for (llvm::Type* member : type->subtypes()) count = llvm::SaturatingAdd(count, count_leaves(member));
  return count;
}

void list_leaves(llvm::Type* type, std::uint64_t offset, const llvm::DataLayout& layout, std::vector<Leaf>& leaves) {
  if (auto* record = llvm::dyn_cast<llvm::StructType>(type)) {
    for (unsigned i = 0; i < record->getNumElements(); ++i) {
      list_leaves(record->getElementType(i), offset + layout.getStructLayout(record)->getElementOffset(i), layout,
                  leaves);
    }
  } else if (type->isArrayTy()) {
    llvm::Type* element = type->getArrayElementType();
    for (std::uint64_t i = 0; i < type->getArrayNumElements(); ++i) {
      list_leaves(element, offset + (i * layout.getTypeAllocSize(element)), layout, leaves);
    }
  } else {
    leaves.push_back({type, offset});
  }
}

// The position among the leaves of the member that `indices` name.
std::uint64_t first_leaf(llvm::Type* type, llvm::ArrayRef<unsigned> indices) {
  std::uint64_t position = 0;
  for (const unsigned index : indices) {
    if (type->isArrayTy()) {
      type = type->getArrayElementType();
      position += index * count_leaves(type);
    } else {
      for (llvm::Type* earlier : type->subtypes().take_front(index)) position += count_leaves(earlier);
      type = type->getStructElementType(index);
    }
  }
  return position;
}

void list_constants(llvm::Constant* constant, Values& values) {
  if (!constant->getType()->isAggregateType()) return values.push_back(constant);
  for (unsigned i = 0; llvm::Constant* element = constant->getAggregateElement(i); ++i) list_constants(element, values);
}

bool is_aggregate(const llvm::Value* value) { return value->getType()->isAggregateType(); }

// The results of cmpxchg and of intrinsics stay whole, and are taken apart by extractvalue.
bool stays_whole(const llvm::Value* value) { return llvm::isa<llvm::AtomicCmpXchgInst, llvm::CallInst>(value); }

bool needs_expansion(const llvm::Instruction& instruction) {
  if (stays_whole(&instruction)) return false;
  if (llvm::isa<llvm::ExtractValueInst>(instruction)) return !stays_whole(instruction.getOperand(0));
  return is_aggregate(&instruction) || llvm::any_of(instruction.operand_values(), is_aggregate);
}

class Expander {
 public:
  explicit Expander(llvm::Function& function) : layout_(function.getDataLayout()), builder_(function.getContext()) {}

  // Each instruction comes after those that define its operands, phis aside.
  void run(const std::vector<llvm::Instruction*>& instructions) {
    for (llvm::Instruction* instruction : instructions) {
      builder_.SetInsertPoint(instruction);
      Values values = expand(*instruction);
      if (is_aggregate(instruction)) {
        parts_[instruction] = std::move(values);
      } else if (!values.empty()) {
        instruction->replaceAllUsesWith(values.front());
      }
    }
    for (llvm::Instruction* instruction : instructions) {
      if (auto* phi = llvm::dyn_cast<llvm::PHINode>(instruction)) complete(*phi);
    }
    for (llvm::Instruction* instruction : instructions) instruction->dropAllReferences();
    for (llvm::Instruction* instruction : instructions) instruction->eraseFromParent();
  }

 private:
  std::vector<Leaf> leaves_of(llvm::Type* type) const {
    if (count_leaves(type) > kMaxLeaves) throw CompileError("a value of type " + to_text(*type) + " is too large");
    std::vector<Leaf> leaves;
    list_leaves(type, 0, layout_, leaves);
    return leaves;
  }

  Values parts_of(llvm::Value* value) {
    if (!is_aggregate(value)) return {value};
    const auto [known, is_new] = parts_.try_emplace(value);
    if (!is_new) return known->second;
    const std::size_t count = leaves_of(value->getType()).size();
    if (auto* constant = llvm::dyn_cast<llvm::Constant>(value)) {
      list_constants(constant, known->second);
    } else {
      llvm::IRBuilder<> after(llvm::cast<llvm::Instruction>(value)->getNextNode());
      for (unsigned i = 0; i < count; ++i) known->second.push_back(after.CreateExtractValue(value, i));
    }
    return known->second;
  }

  llvm::Value* address_of(llvm::Value* base, const Leaf& leaf) {
    return leaf.offset == 0 ? base : builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), base, leaf.offset);
  }

  Values expand(llvm::Instruction& instruction) {
    Values values;
    if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
      for (const Leaf& leaf : leaves_of(load->getType())) {
        values.push_back(builder_.CreateAlignedLoad(leaf.type, address_of(load->getPointerOperand(), leaf),
                                                    llvm::commonAlignment(load->getAlign(), leaf.offset),
                                                    load->isVolatile()));
      }
    } else if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
      llvm::Value* stored = store->getValueOperand();
      for (auto [leaf, part] : llvm::zip(leaves_of(stored->getType()), parts_of(stored))) {
        builder_.CreateAlignedStore(part, address_of(store->getPointerOperand(), leaf),
                                    llvm::commonAlignment(store->getAlign(), leaf.offset), store->isVolatile());
      }
    } else if (auto* insert = llvm::dyn_cast<llvm::InsertValueInst>(&instruction)) {
      values = parts_of(insert->getAggregateOperand());
      llvm::copy(parts_of(insert->getInsertedValueOperand()),
                 values.begin() + first_leaf(insert->getType(), insert->getIndices()));
    } else if (auto* extract = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction)) {
      const Values whole = parts_of(extract->getAggregateOperand());
      values = llvm::ArrayRef(whole).slice(first_leaf(extract->getAggregateOperand()->getType(), extract->getIndices()),
                                           count_leaves(extract->getType()));
    } else if (auto* select = llvm::dyn_cast<llvm::SelectInst>(&instruction)) {
      for (auto [yes, no] : llvm::zip(parts_of(select->getTrueValue()), parts_of(select->getFalseValue()))) {
        values.push_back(builder_.CreateSelect(select->getCondition(), yes, no));
      }
    } else if (llvm::isa<llvm::PHINode>(instruction)) {
      for (const Leaf& leaf : leaves_of(instruction.getType())) values.push_back(builder_.CreatePHI(leaf.type, 2));
    } else if (llvm::isa<llvm::FreezeInst>(instruction)) {
      for (llvm::Value* part : parts_of(instruction.getOperand(0))) values.push_back(builder_.CreateFreeze(part));
    } else {
      throw CompileError("unsupported use of a struct or an array:" + to_text(instruction));
    }
    return values;
  }

  void complete(llvm::PHINode& phi) {
    const Values phis = parts_of(&phi);
    for (auto [block, incoming] : llvm::zip(phi.blocks(), phi.incoming_values())) {
      for (auto [part, value] : llvm::zip(phis, parts_of(incoming))) {
        llvm::cast<llvm::PHINode>(part)->addIncoming(value, block);
      }
    }
  }

  const llvm::DataLayout& layout_;
  llvm::IRBuilder<> builder_;
  llvm::DenseMap<llvm::Value*, Values> parts_;
};

// The source is read where the load stood: into a temporary, unless the store follows at once.
void copy_loaded(llvm::LoadInst& load, llvm::StoreInst& store, std::uint64_t size) {
  llvm::IRBuilder<> builder(&load);
  llvm::Value* source = load.getPointerOperand();
  if (load.getNextNode() != &store) {
    llvm::AllocaInst* temporary = llvm::IRBuilder<>(&load.getFunction()->front().front()).CreateAlloca(load.getType());
    temporary->setAlignment(load.getAlign());
    builder.CreateMemCpy(temporary, load.getAlign(), source, load.getAlign(), size, load.isVolatile());
    source = temporary;
  }
  builder.SetInsertPoint(&store);
  builder.CreateMemCpy(store.getPointerOperand(), store.getAlign(), source, load.getAlign(), size,
                       load.isVolatile() || store.isVolatile());
}

bool copy_large_aggregate(llvm::StoreInst& store) {
  llvm::Value* stored = store.getValueOperand();
  if (!is_aggregate(stored)) return false;
  const std::uint64_t size = store.getDataLayout().getTypeAllocSize(stored->getType());
  auto* load = llvm::dyn_cast<llvm::LoadInst>(stored);
  auto* constant = llvm::dyn_cast<llvm::Constant>(stored);
  if (size <= kLargeAggregateBytes || (load == nullptr && (constant == nullptr || constant->needsRelocation()))) {
    return false;
  }
  llvm::IRBuilder<> builder(&store);
  if (load != nullptr) {
    copy_loaded(*load, store, size);
  } else if (constant->isNullValue()) {
    builder.CreateMemSet(store.getPointerOperand(), builder.getInt8(0), size, store.getAlign(), store.isVolatile());
  } else {
    auto* source = new llvm::GlobalVariable(*store.getModule(), constant->getType(), /*isConstant=*/true,
                                            llvm::GlobalValue::PrivateLinkage, constant, "", nullptr,
                                            llvm::GlobalValue::NotThreadLocal, kConstant);
    source->setAlignment(store.getAlign());
    builder.CreateMemCpy(store.getPointerOperand(), store.getAlign(), source, store.getAlign(), size,
                         store.isVolatile());
  }
  store.eraseFromParent();
  if (load != nullptr && load->use_empty()) load->eraseFromParent();
  return true;
}

}  // namespace

bool copy_large_aggregates(llvm::Function& function) {
  bool changed = false;
  for (llvm::StoreInst* store : instructions_of<llvm::StoreInst>(function)) changed |= copy_large_aggregate(*store);
  return changed;
}

bool expand_aggregates(llvm::Function& function) {
  if (llvm::none_of(llvm::instructions(function), needs_expansion)) return false;
  llvm::removeUnreachableBlocks(function);
  std::vector<llvm::Instruction*> instructions;
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function)) {
    for (llvm::Instruction& instruction : *block) {
      if (needs_expansion(instruction)) instructions.push_back(&instruction);
    }
  }
  Expander(function).run(instructions);
  return true;
}

}  // namespace teracl::compiler
