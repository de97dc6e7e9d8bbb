#pragma once

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ValueSymbolTable.h>
#include <llvm/Support/SourceMgr.h>

#include <stdexcept>

namespace teracl::compiler {

// A module's text, whose function is called @f.
class ParsedFunction {
 public:
  explicit ParsedFunction(const std::string& text) {
    llvm::SMDiagnostic error;
    module_ = llvm::parseAssemblyString(text, error, context_);
    if (module_ == nullptr) throw std::invalid_argument(error.getMessage().str());
  }

  llvm::Function& operator*() const { return *module_->getFunction("f"); }
  [[nodiscard]] llvm::Value* named(llvm::StringRef name) const { return (**this).getValueSymbolTable()->lookup(name); }

 private:
  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> module_;
};

}  // namespace teracl::compiler
