#include "compiler/builtins/library.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/error.h"

extern "C" [[gnu::visibility("hidden")]] const char teracl_library_begin[], teracl_library_end[];

namespace teracl::compiler::builtins {
namespace {

void check(llvm::Error error) {
  if (error) throw CompileError("cannot read the built-in library: " + llvm::toString(std::move(error)));
}

std::unique_ptr<llvm::Module> open_library(llvm::LLVMContext& context) {
  const llvm::StringRef bitcode(teracl_library_begin, teracl_library_end - teracl_library_begin);
  auto module = llvm::getLazyBitcodeModule(llvm::MemoryBufferRef(bitcode, "built-ins"), context);
  check(module.takeError());
  return std::move(*module);
}

}  // namespace

Library::Library(llvm::Module& destination, bool has_fused_multiply_add)
    : destination_(destination), has_fused_multiply_add_(has_fused_multiply_add) {}

llvm::Function& Library::import(const llvm::Twine& name) {
  const std::string symbol = ("__clc_" + name).str();
  llvm::Function*& function = by_name_[symbol];
  if (function != nullptr) return *function;
  if (!source_) source_ = open_library(destination_.getContext());
  if (!has_fused_multiply_add_) function = source_->getFunction(symbol + "_unfused");
  if (function == nullptr) function = source_->getFunction(symbol);
  if (function == nullptr) throw CompileError("the built-in library has no " + name.str());

  check(function->materialize());
  function->removeFromParent();
  destination_.getFunctionList().push_back(function);
  imported_.insert(function);
  for (llvm::Instruction& instruction : llvm::instructions(*function)) {
    for (llvm::Value* operand : instruction.operand_values()) {
      if (auto* constant = llvm::dyn_cast<llvm::Constant>(operand)) adopt(*constant);
    }
  }
  return *function;
}

// The library's functions are flattened when it is built, so they refer only to tables, intrinsics and primitives.
void Library::adopt(llvm::Constant& constant) {
  auto* global = llvm::dyn_cast<llvm::GlobalValue>(&constant);
  if (global == nullptr) {
    for (llvm::Value* operand : constant.operand_values()) adopt(*llvm::cast<llvm::Constant>(operand));
  } else if (global->getParent() != source_.get()) {
    return;
  } else if (auto* table = llvm::dyn_cast<llvm::GlobalVariable>(global)) {
    table->removeFromParent();
    destination_.insertGlobalVariable(table);
  } else {
    auto* callee = llvm::cast<llvm::Function>(global);
    callee->replaceAllUsesWith(
        destination_.getOrInsertFunction(callee->getName(), callee->getFunctionType(), callee->getAttributes())
            .getCallee());
  }
}

void Library::inline_into(llvm::Function& caller) {
  if (imported_.empty()) return;
  std::vector<llvm::CallInst*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(caller)) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call != nullptr && imported_.contains(call->getCalledFunction())) calls.push_back(call);
  }
  // Inlining splits a block at the call. From the back, each split moves only the instructions up to the next call.
  for (llvm::CallInst* call : llvm::reverse(calls)) {
    llvm::InlineFunctionInfo info;
    const llvm::InlineResult result = llvm::InlineFunction(*call, info, false, nullptr, false);
    if (!result.isSuccess()) throw CompileError(std::string("cannot inline a built-in: ") + result.getFailureReason());
  }
  for (llvm::Function* function : imported_) function->eraseFromParent();
  imported_.clear();
  by_name_.clear();
}

}  // namespace teracl::compiler::builtins
