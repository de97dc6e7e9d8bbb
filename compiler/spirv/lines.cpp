#include "compiler/spirv/lines.h"

#include <llvm/IR/DIBuilder.h>

#include <algorithm>

namespace teracl::compiler::spirv {

Lines::Lines(Translation& t, llvm::Function& function, std::span<const Instruction> code) : t_(t) {
  const auto first = std::ranges::find(code, spv::OpLine, &Instruction::op);
  if (first == code.end()) return;
  llvm::DIFile* file = file_of(*first);
  const auto units = t.module.debug_compile_units();
  llvm::DIBuilder builder(t.module, false, units.empty() ? nullptr : *units.begin());
  if (units.empty()) {
    builder.createCompileUnit(llvm::dwarf::DW_LANG_OpenCL, file, "", false, "", 0);
    t.module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
  }
  subprogram_ = builder.createFunction(file, t.entry(code.front().result).name, "", file, (*first)[1],
                                       builder.createSubroutineType(builder.getOrCreateTypeArray({})), (*first)[1],
                                       llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition);
  builder.finalizeSubprogram(subprogram_);
  function.setSubprogram(subprogram_);
}

llvm::DIFile* Lines::file_of(const Instruction& line) {
  const Instruction& name = t_.definition(line[0]);
  return llvm::DIFile::get(t_.context, name.op == spv::OpString ? name.string(0) : "", "");
}

void Lines::follow(const Instruction& in) {
  if (subprogram_ == nullptr) return;
  if (in.op == spv::OpLine) {
    llvm::DIFile* file = file_of(in);
    llvm::DILocalScope* scope = subprogram_;
    if (file != subprogram_->getFile()) scope = llvm::DILexicalBlockFile::get(t_.context, subprogram_, file, 0);
    location_ = llvm::DILocation::get(t_.context, in[1], in[2], scope);
  } else if (in.op == spv::OpNoLine || in.op == spv::OpLabel || location_ == nullptr) {
    location_ = llvm::DILocation::get(t_.context, 0, 0, subprogram_);
  }
  t_.builder.SetCurrentDebugLocation(location_);
}

}  // namespace teracl::compiler::spirv
