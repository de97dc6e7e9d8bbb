#include "compiler/check/hooks.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/byte_order_mark.h"
#include "compiler/check/steps.h"
#include "compiler/passes/lowering_passes.h"
#include "compiler/program_folder.h"

namespace teracl::compiler::check {
namespace {

constexpr llvm::StringLiteral kFaultIf = "teracl.fault_if";

bool is_line_directive(llvm::StringRef line) {
  line = llvm::StringRef(without_byte_order_mark(line)).ltrim();
  if (!line.consume_front("#")) return false;
  line = line.ltrim();
  return line.starts_with("line") || (!line.empty() && llvm::isDigit(line.front()));
}

// As Clang counts them: each ends with CR, LF or both.
std::vector<std::string> lines_of(llvm::StringRef text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const llvm::StringRef line = text.substr(0, text.find_first_of("\r\n"));
    lines.emplace_back(line.rtrim());
    text = text.drop_front(line.size());
    text.consume_front("\r");
    text.consume_front("\n");
  }
  return lines;
}

// After a #line the embedded text is not that of the file that it names.
std::vector<std::string> lines_of(const llvm::DIFile& file) {
  if (const std::optional<llvm::StringRef> embedded = file.getSource(); embedded && !embedded->empty()) {
    std::vector<std::string> lines = lines_of(*embedded);
    if (llvm::none_of(lines, is_line_directive)) return lines;
  }
  if (!llvm::sys::fs::is_regular_file(file.getFilename())) return {};
  const auto stored = llvm::MemoryBuffer::getFile(file.getFilename());
  return stored ? lines_of((*stored)->getBuffer()) : std::vector<std::string>();
}

}  // namespace

std::string Hooks::line_of(const llvm::DIFile& file, unsigned line) {
  const auto [known, is_new] = lines_.try_emplace(&file);
  if (is_new) known->second = lines_of(file);
  return line <= known->second.size() ? known->second[line - 1] : "";
}

llvm::Value* Hooks::add_site(llvm::IRBuilderBase& builder, Site site) {
  const llvm::DILocation* place = builder.getCurrentDebugLocation().get();
  while (place != nullptr && place->getLine() == 0) place = place->getInlinedAt();
  if (place != nullptr && place->getFile() != nullptr) {
    llvm::StringRef name = place->getFilename();
    name.consume_front(kProgramFolder);
    // Another compiler's columns count the mark.
    const std::string line = line_of(*place->getFile(), place->getLine());
    const std::string_view text = without_byte_order_mark(line);
    const auto mark = static_cast<unsigned>(line.size() - text.size());
    const unsigned column = place->getColumn() > mark ? place->getColumn() - mark : place->getColumn();
    site.location = {name.str(), place->getLine(), column, std::string(text)};
  }
  sites_.push_back(std::move(site));
  return builder.getInt32(sites_.size() - 1);
}

llvm::CallInst* Hooks::call(llvm::IRBuilderBase& builder, llvm::StringRef name, llvm::ArrayRef<llvm::Value*> operands,
                            llvm::Type* result) {
  llvm::SmallVector<llvm::Value*> values;
  llvm::SmallVector<llvm::Type*> types;
  for (llvm::Value* operand : operands) {
    const bool is_pointer = operand->getType()->isPointerTy();
    values.push_back(is_pointer ? builder.CreateAddrSpaceCast(operand, builder.getPtrTy(kGeneric)) : operand);
    types.push_back(values.back()->getType());
  }
  auto* type = llvm::FunctionType::get(result != nullptr ? result : builder.getVoidTy(), types, false);
  llvm::CallInst* call =
      builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(name, type), values);
  call->setDoesNotThrow();
  return call;
}

void Hooks::fault_if(llvm::IRBuilderBase& builder, Operation operation, llvm::Value* evidence) {
  llvm::Value* found = any_bit(builder, evidence);
  if (found != builder.getFalse()) call(builder, kFaultIf, {add_site(builder, {.operation = operation}), found});
}

void Hooks::guard_faults(llvm::Function& function) {
  const std::vector<llvm::CallInst*> calls = instructions_of<llvm::CallInst>(function);
  for (llvm::CallInst* test : llvm::reverse(calls)) {
    if (!is_call_of(*test, kFaultIf)) continue;
    if (llvm::Value* found = test->getArgOperand(1); found != llvm::ConstantInt::getFalse(found->getType())) {
      llvm::IRBuilder<> builder(llvm::SplitBlockAndInsertIfThen(found, test, false));
      call(builder, hook::kFault, {test->getArgOperand(0)})->addFnAttr(llvm::Attribute::Cold);
    }
    test->eraseFromParent();
  }
}

bool is_call_of(const llvm::Value& value, llvm::StringRef prefix) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  return call != nullptr && call->getCalledOperand()->getName().starts_with(prefix);
}

llvm::Value* any_bit(llvm::IRBuilderBase& builder, llvm::Value* integers) {
  if (const auto* constant = llvm::dyn_cast<llvm::Constant>(integers)) return builder.getInt1(!constant->isNullValue());
  return builder.CreateIsNotNull(
      builder.CreateBitCast(integers, builder.getIntNTy(integers->getType()->getPrimitiveSizeInBits())));
}

}  // namespace teracl::compiler::check
