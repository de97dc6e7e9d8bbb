#pragma once

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace teracl::r600::test {

// A function called @f in legal IR, with the named operations declared for it.
class LegalText {
 public:
  explicit LegalText(const std::string& text) {
    llvm::SMDiagnostic fault;
    module_ = llvm::parseAssemblyString(text + kDeclarations, fault, context_);
    if (!module_) throw std::invalid_argument(fault.getMessage().str() + ": " + fault.getLineContents().str());
  }

  // A kernel whose entry block has the integers %a, %b and %c and the floats %x, %y and %z before `body`.
  static LegalText kernel(const std::string& body) {
    return LegalText(R"(define void @f() {
      entry:
        %a = call i32 @r600.local_id(i32 0)
        %b = call i32 @r600.local_id(i32 1)
        %c = call i32 @r600.local_id(i32 2)
        %x = bitcast i32 %a to float
        %y = bitcast i32 %b to float
        %z = bitcast i32 %c to float
      )" + body + "\n}");
  }

  [[nodiscard]] llvm::Function& function() { return *module_->getFunction("f"); }

 private:
  static constexpr const char* kDeclarations = R"(
    declare i32 @r600.local_id(i32) memory(none)
    declare i32 @r600.argument(i32) memory(none)
    declare float @r600.recip(float) memory(none)
    declare i32 @r600.fetch32(i32, i32, i32, i32) memory(read)
    declare <4 x i32> @r600.fetch128(i32, i32, i32, i32) memory(read)
    declare void @r600.store32(i32, i32, i32)
    declare void @r600.store128(i32, i32, <4 x i32>)
    declare i32 @r600.atomic(i32, i32, i32, i32)
    declare void @r600.wait_for_stores()
    declare i32 @r600.local_read32(i32) memory(read)
    declare void @r600.local_write32(i32, i32)
    declare void @r600.barrier()
  )";

  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> module_;
};

}  // namespace teracl::r600::test
