#include "compiler/bitcode.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Verifier.h>

#include "compiler/error.h"

namespace teracl::compiler {
namespace {

void throw_if_error(const llvm::DiagnosticInfo* diagnostic, void* /*context*/) {
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  std::string message;
  llvm::raw_string_ostream stream(message);
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
  throw CompileError(message);
}

std::unique_ptr<llvm::Module> take(llvm::Expected<std::unique_ptr<llvm::Module>> module) {
  check_read(module.takeError());
  return std::move(*module);
}

}  // namespace

std::unique_ptr<llvm::LLVMContext> make_context() {
  auto context = std::make_unique<llvm::LLVMContext>();
  context->setDiagnosticHandlerCallBack(throw_if_error);
  return context;
}

std::string write_bitcode(const llvm::Module& module) {
  llvm::SmallVector<char, 0> bytes;
  llvm::BitcodeWriter writer(bytes);
  writer.writeModule(module);
  writer.writeStrtab();
  return {bytes.begin(), bytes.end()};
}

std::unique_ptr<llvm::Module> read_bitcode(llvm::StringRef bitcode, llvm::LLVMContext& context) {
  return take(llvm::parseBitcodeFile({bitcode, "program"}, context));
}

std::unique_ptr<llvm::Module> read_bitcode_lazily(llvm::StringRef bitcode, llvm::LLVMContext& context) {
  return take(llvm::getLazyBitcodeModule({bitcode, "program"}, context));
}

void check_read(llvm::Error error) {
  if (error) throw InvalidInput("the program's IR is damaged: " + llvm::toString(std::move(error)));
}

void check_valid(const llvm::Module& module) {
  std::string findings;
  llvm::raw_string_ostream stream(findings);
  if (llvm::verifyModule(module, &stream)) throw InvalidInput("the program's IR is not valid: " + findings);
}

}  // namespace teracl::compiler
