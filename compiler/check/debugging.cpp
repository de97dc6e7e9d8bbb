#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfo.h>

#include "compiler/check/steps.h"
#include "compiler/passes/lowering_passes.h"
#include "compiler/program_folder.h"

namespace teracl::compiler::check {

void describe_local_variables(llvm::Function& entry) {
  llvm::LLVMContext& context = entry.getContext();
  for (llvm::GlobalVariable& variable : entry.getParent()->globals()) {
    llvm::SmallVector<llvm::DIGlobalVariableExpression*, 1> descriptions;
    variable.getDebugInfo(descriptions);
    if (variable.getAddressSpace() != kLocal || descriptions.empty()) continue;
    const llvm::DIGlobalVariable& old = *descriptions.front()->getVariable();
    // Any instruction of the function that declares it knows where that was inlined.
    const auto inside = llvm::find_if(llvm::instructions(entry), [&](const llvm::Instruction& instruction) {
      return instruction.getDebugLoc() && instruction.getDebugLoc().getScope() == old.getScope();
    });
    if (inside == llvm::inst_end(entry)) continue;
    const llvm::DILocation* place = inside->getDebugLoc().get();
    auto* description = llvm::DILocalVariable::get(context, place->getScope(), old.getName(), old.getFile(),
                                                   old.getLine(), old.getType(), 0, llvm::DINode::FlagZero, 0, nullptr);
    llvm::IRBuilder<> builder(&entry.getEntryBlock().front());
    llvm::AllocaInst* address = builder.CreateAlloca(builder.getInt64Ty());
    llvm::Instruction* store = builder.CreateStore(&variable, address);
    auto* record = llvm::DbgVariableRecord::createDVRDeclare(
        address, description, llvm::DIExpression::get(context, {llvm::dwarf::DW_OP_deref}), place);
    store->getParent()->insertDbgRecordAfter(record, store);
  }
}

void attach_debug_information(llvm::Function& item, llvm::DISubprogram& subprogram, const std::string& path) {
  item.setSubprogram(&subprogram);
  item.addFnAttr(llvm::Attribute::OptimizeNone);
  item.addFnAttr(llvm::Attribute::NoInline);
  item.addFnAttr("frame-pointer", "all");
  // Clang says which address space holds a variable, with an operation that gdb lacks.
  for (const llvm::Instruction& instruction : llvm::instructions(item)) {
    for (llvm::DbgVariableRecord& record : llvm::filterDbgVars(instruction.getDbgRecordRange())) {
      unsigned space = 0;
      const llvm::DIExpression* rest = llvm::DIExpression::extractAddressClass(record.getExpression(), space);
      record.setExpression(llvm::DIExpression::get(
          item.getContext(), rest != nullptr ? rest->getElements() : llvm::ArrayRef<std::uint64_t>()));
    }
  }
  llvm::DIFile* file = subprogram.getFile();
  if (file == nullptr || !file->getFilename().starts_with(kProgramFolder)) return;
  file->replaceOperandWith(0, llvm::MDString::get(item.getContext(), path));
}

}  // namespace teracl::compiler::check
