// A pointer that steps through an array hides its object and its stride from the later steps. Programs are written
// so, and producers of SPIR-V make such loops out of indexed ones.
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include "compiler/cpu/item_function.h"
#include "compiler/passes/lowering_passes.h"

namespace teracl::compiler::cpu {
namespace {

using llvm::GetElementPtrInst;
using llvm::PHINode;
using llvm::Value;

// Keeps the pass linear in the size of the kernel.
constexpr std::size_t kLargestWeb = 256;

// The phis and steps that lead from one object to a phi.
struct Web {
  llvm::SmallSetVector<Value*, 8> members;
  Value* root = nullptr;
};

std::optional<Web> web_of(PHINode& phi) {
  Web web;
  web.members.insert(&phi);
  for (std::size_t next = 0; next < web.members.size(); ++next) {
    auto* member = llvm::cast<llvm::Instruction>(web.members[next]);
    for (Value* source : member->operand_values()) {
      if (!source->getType()->isPointerTy()) continue;
      if (llvm::isa<PHINode, GetElementPtrInst>(source)) {
        web.members.insert(source);
      } else if (source != web.root) {
        // Only these are sure to be at hand wherever the phi is.
        const bool is_object = llvm::isa<llvm::Argument, llvm::GlobalVariable, llvm::AllocaInst>(source);
        if (!is_object || web.root != nullptr) return std::nullopt;
        web.root = source;
      }
    }
    if (web.members.size() > kLargestWeb) return std::nullopt;
  }
  return web.root != nullptr ? std::optional(web) : std::nullopt;
}

class Indexer {
 public:
  explicit Indexer(const Web& web) : web_(web), builder_(web.root->getContext()) {
    offsets_[web.root] = builder_.getInt64(0);
  }

  void run() {
    const auto phis = llvm::filter_to_vector(web_.members, llvm::IsaPred<PHINode>);
    for (Value* phi : phis) {
      offsets_[phi] = llvm::IRBuilder<>(llvm::cast<PHINode>(phi)).CreatePHI(builder_.getInt64Ty(), 2);
    }
    for (PHINode* phi : llvm::map_range(phis, llvm::CastTo<PHINode>)) {
      for (auto [pointer, source] : llvm::zip_equal(phi->incoming_values(), phi->blocks())) {
        Value* offset = offset_of(pointer);
        llvm::cast<PHINode>(offsets_.at(phi))->addIncoming(offset, source);
      }
    }
    for (PHINode* phi : llvm::map_range(phis, llvm::CastTo<PHINode>)) {
      builder_.SetInsertPoint(phi->getParent()->getFirstInsertionPt());
      replace_and_erase(*phi, builder_.CreatePtrAdd(web_.root, offsets_.at(phi)));
    }
  }

 private:
  Value* offset_of(Value* pointer) {
    if (Value* known = offsets_.lookup(pointer)) return known;
    auto* step = llvm::cast<GetElementPtrInst>(pointer);
    Value* before = offset_of(step->getPointerOperand());
    builder_.SetInsertPoint(step);
    Value* distance = builder_.CreateSExtOrTrunc(step->getOperand(1), builder_.getInt64Ty());
    const std::uint64_t scale = step->getDataLayout().getTypeAllocSize(step->getSourceElementType());
    if (scale != 1) distance = builder_.CreateMul(distance, builder_.getInt64(scale));
    return offsets_[pointer] = builder_.CreateAdd(before, distance);
  }

  const Web& web_;
  llvm::IRBuilder<> builder_;
  llvm::DenseMap<const Value*, Value*> offsets_;
};

}  // namespace

void index_pointer_phis(llvm::Function& kernel) {
  llvm::SmallVector<llvm::WeakVH> phis;
  for (PHINode* phi : instructions_of<PHINode>(kernel)) {
    if (phi->getType()->isPointerTy()) phis.emplace_back(phi);
  }
  for (Value* phi : phis) {
    if (phi == nullptr) continue;
    if (const std::optional<Web> web = web_of(*llvm::cast<PHINode>(phi))) Indexer(*web).run();
  }
  if (phis.empty()) return;
  const auto steps = instructions_of<GetElementPtrInst>(kernel);
  for (GetElementPtrInst* step : llvm::reverse(steps)) {
    if (step->use_empty()) step->eraseFromParent();
  }
}

}  // namespace teracl::compiler::cpu
