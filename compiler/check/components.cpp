// Clang loads a whole vector to get or set some of its components. The others are not the program's to answer for.
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/check/steps.h"
#include "compiler/passes/lowering_passes.h"

namespace teracl::compiler::check {
namespace {

// Empty unless `user` only picks fixed components of `vector`.
llvm::SmallVector<int> components_picked(const llvm::User& user, const llvm::LoadInst& vector) {
  const auto* index = llvm::dyn_cast<llvm::ConstantInt>(user.getOperand(user.getNumOperands() - 1));
  if (llvm::isa<llvm::ExtractElementInst>(user) && index != nullptr)
    return {static_cast<int>(index->getLimitedValue(INT_MAX))};
  const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&user);
  return shuffle != nullptr && shuffle->getOperand(0) == &vector ? llvm::to_vector(shuffle->getShuffleMask())
                                                                 : llvm::SmallVector<int>();
}

void narrow(llvm::LoadInst& load, llvm::FixedVectorType& type) {
  const llvm::SmallVector<int> picked = components_picked(*load.user_back(), load);
  const auto lanes = static_cast<int>(type.getNumElements());
  if (picked.empty() || std::ssize(picked) >= lanes) return;
  llvm::IRBuilder<> builder(&load);
  llvm::Value* vector = llvm::Constant::getNullValue(&type);
  for (int lane = 0; lane < lanes; ++lane) {
    if (!llvm::is_contained(picked, lane)) continue;
    const std::uint64_t offset = lane * load.getDataLayout().getTypeAllocSize(type.getElementType());
    llvm::Value* address = builder.CreateConstGEP1_64(builder.getInt8Ty(), load.getPointerOperand(), offset);
    llvm::Value* component =
        builder.CreateAlignedLoad(type.getElementType(), address, llvm::commonAlignment(load.getAlign(), offset));
    vector = builder.CreateInsertElement(vector, component, lane);
  }
  replace_and_erase(load, vector);
}

}  // namespace

void narrow_to_components(llvm::Function& function) {
  narrow_component_stores(function);
  for (llvm::BasicBlock& block : function) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::reverse(block))) {
      if (instruction.getType()->isVectorTy() && llvm::isInstructionTriviallyDead(&instruction))
        instruction.eraseFromParent();
    }
  }
  for (llvm::LoadInst* load : instructions_of<llvm::LoadInst>(function)) {
    auto* type = llvm::dyn_cast<llvm::FixedVectorType>(load->getType());
    const bool is_shared = load->getPointerAddressSpace() != kPrivate;
    if (type != nullptr && type->getScalarSizeInBits() >= 8 && is_shared && load->isSimple() && load->hasOneUse())
      narrow(*load, *type);
  }
}

}  // namespace teracl::compiler::check
