#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/NoFolder.h>
#include <llvm/IR/ReplaceConstant.h>

#include "compiler/error.h"
#include "compiler/passes/lowering_passes.h"

namespace teracl::compiler {
namespace {

// A folding builder would make new constant expressions.
using Builder = llvm::IRBuilder<llvm::NoFolder>;

llvm::Type* byte_array(llvm::LLVMContext& context, std::uint64_t size) {
  return llvm::ArrayType::get(llvm::Type::getInt8Ty(context), size);
}

void freeze(llvm::GetElementPtrInst& address) {
  const llvm::DataLayout& layout = address.getDataLayout();
  llvm::Type* index_type = layout.getIndexType(address.getType());
  Builder builder(&address);
  llvm::Value* result = address.getPointerOperand();
  llvm::APInt bytes(index_type->getIntegerBitWidth(), 0);
  const auto add_bytes = [&] {
    if (!bytes.isZero()) result = builder.CreatePtrAdd(result, builder.getInt(bytes), "", address.getNoWrapFlags());
    bytes = 0;
  };
  for (auto step = llvm::gep_type_begin(address); step != llvm::gep_type_end(address); ++step) {
    llvm::Value* index = step.getOperand();
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(index);
    if (llvm::StructType* record = step.getStructTypeOrNull()) {
      bytes += layout.getStructLayout(record)->getElementOffset(constant->getZExtValue());
    } else if (constant != nullptr) {
      bytes += constant->getValue().sextOrTrunc(bytes.getBitWidth()) * step.getSequentialElementStride(layout);
    } else {
      add_bytes();
      const std::uint64_t stride = step.getSequentialElementStride(layout);
      result = builder.CreateGEP(stride == 1 ? builder.getInt8Ty() : byte_array(address.getContext(), stride), result,
                                 builder.CreateSExtOrTrunc(index, index_type), "", address.getNoWrapFlags());
    }
  }
  add_bytes();
  replace_and_erase(address, result);
}

// An alloca of run-time size stays, for check_supported to refuse.
void freeze(llvm::AllocaInst& variable) {
  const std::optional<llvm::TypeSize> size = variable.getAllocationSize(variable.getDataLayout());
  if (!size) return;
  llvm::LLVMContext& context = variable.getContext();
  variable.setAllocatedType(byte_array(context, *size));
  variable.setOperand(0, llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), 1));
  llvm::BasicBlock& entry = variable.getFunction()->getEntryBlock();
  variable.moveBefore(entry, entry.begin());
}

void freeze(llvm::GlobalVariable& variable) {
  variable.removeDeadConstantUsers();
  variable.setAlignment(alignment_of(variable));
  variable.setLinkage(llvm::GlobalValue::InternalLinkage);
  if (variable.getAddressSpace() == kLocal) {
    variable.replaceInitializer(llvm::UndefValue::get(byte_array(variable.getContext(), size_of(variable))));
    return;
  }
  const std::vector<std::byte> bytes = initial_bytes(variable);
  const llvm::ArrayRef view(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  variable.replaceInitializer(llvm::ConstantDataArray::get(variable.getContext(), view));
  variable.setConstant(true);
}

void delete_unused_globals(llvm::Module& module) {
  std::vector<llvm::GlobalValue*> unused;
  for (llvm::GlobalValue& global : module.global_values()) {
    const auto* function = llvm::dyn_cast<llvm::Function>(&global);
    const bool is_entry = function != nullptr && !function->isDeclaration();
    if (!is_entry && llvm::none_of(global.users(), llvm::IsaPred<llvm::Instruction>)) unused.push_back(&global);
  }
  for (llvm::GlobalValue* global : unused) {
    if (!global->use_empty()) global->replaceAllUsesWith(llvm::PoisonValue::get(global->getType()));
    global->eraseFromParent();
  }
}

bool is_expression(const llvm::Value& value) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(&value);
  return constant != nullptr && (llvm::isa<llvm::ConstantExpr>(constant) || constant->containsConstantExpression());
}

void replace_in_instructions(llvm::GlobalVariable& variable, llvm::Value* address) {
  variable.replaceUsesWithIf(address, [](const llvm::Use& use) { return llvm::isa<llvm::Instruction>(use.getUser()); });
}

}  // namespace

bool expand_constant_expressions(llvm::Function& function) {
  llvm::SetVector<llvm::Constant*> expressions;
  bool changed = false;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    for (llvm::Use& operand : instruction.operands()) {
      if (!is_expression(*operand)) continue;
      // Passes fold without the data layout, which leaves casts between vectors of numbers.
      operand = llvm::ConstantFoldConstant(llvm::cast<llvm::Constant>(operand), function.getDataLayout());
      if (is_expression(*operand)) expressions.insert(llvm::cast<llvm::Constant>(operand));
      changed = true;
    }
  }
  for (std::size_t next = 0; next < expressions.size(); ++next) {
    for (llvm::Value* operand : expressions[next]->operand_values()) {
      if (auto* inner = llvm::dyn_cast<llvm::ConstantExpr>(operand)) expressions.insert(inner);
    }
  }
  llvm::convertUsersOfConstantsToInstructions(expressions.getArrayRef(), &function,
                                              /*RemoveDeadConstants=*/false,
                                              /*IncludeSelf=*/true);
  return changed;
}

bool place_variables(llvm::Function& function, const BlockLayout& layout, llvm::Value* block) {
  Builder builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  bool changed = false;
  for (llvm::GlobalVariable& variable : function.getParent()->globals()) {
    if (llvm::none_of(variable.users(), llvm::IsaPred<llvm::Instruction>)) continue;
    if (const auto place = layout.offsets.find(&variable); place != layout.offsets.end()) {
      llvm::Value* base = builder.CreateAddrSpaceCast(block, variable.getType());
      replace_in_instructions(variable, builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), base, place->second));
      changed = true;
    } else if (variable.getAddressSpace() != kLocal && variable.getAddressSpace() != kConstant) {
      throw CompileError("the program-scope variable '" + variable.getName().str() +
                         "' is not in the global, constant or local address space");
    }
  }
  return changed;
}

bool freeze_layouts(llvm::Function& function) {
  for (llvm::GetElementPtrInst* address : instructions_of<llvm::GetElementPtrInst>(function)) freeze(*address);
  for (llvm::AllocaInst* variable : instructions_of<llvm::AllocaInst>(function)) freeze(*variable);
  delete_unused_globals(*function.getParent());
  for (llvm::GlobalVariable& variable : function.getParent()->globals()) freeze(variable);
  return true;
}

}  // namespace teracl::compiler
