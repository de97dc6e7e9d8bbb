#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/bitcode.h"
#include "compiler/builtins/lower_builtins.h"
#include "compiler/error.h"
#include "compiler/passes/lowering_passes.h"
#include "compiler/passes/pass_runner.h"

namespace teracl::compiler {
namespace {

llvm::Function* defined_callee(const llvm::CallBase& call) {
  llvm::Function* callee = call.getCalledFunction();
  return callee != nullptr && !callee->isDeclaration() ? callee : nullptr;
}

// Reads the bodies that the kernel reaches. Those that will be copied more than once are made small first.
void prepare_functions(llvm::Function& kernel) {
  llvm::SetVector<llvm::Function*> functions;
  llvm::SmallSetVector<llvm::Function*, 8> repeated;
  functions.insert(&kernel);
  for (std::size_t next = 0; next < functions.size(); ++next) {
    llvm::Function& function = *functions[next];
    check_read(function.materialize());
    // Inlining would turn noalias into metadata that lets accesses cross a barrier.
    for (llvm::Argument& argument : function.args()) argument.removeAttr(llvm::Attribute::NoAlias);
    soften_poison_lanes(function);
    define_unspecified_results(function);
    narrow_component_stores(function);
    copy_large_aggregates(function);
    for (const llvm::CallBase* call : instructions_of<llvm::CallBase>(function)) {
      llvm::Function* callee = defined_callee(*call);
      if (callee != nullptr && (!functions.insert(callee) || repeated.contains(&function))) repeated.insert(callee);
    }
  }
  for (llvm::Function* function : repeated) PassRunner(*function).run(llvm::SROAPass(llvm::SROAOptions::PreserveCFG));
}

// From the top down and from the last call to the first, so that each instruction is copied once and seldom moved.
void inline_all(llvm::CallBase& root) {
  std::vector<llvm::CallBase*> pending{&root};
  while (!pending.empty()) {
    llvm::CallBase& call = *pending.back();
    pending.pop_back();
    const llvm::Function* callee = defined_callee(call);
    if (callee == nullptr) continue;
    llvm::InlineFunctionInfo inlined;
    const llvm::InlineResult result = llvm::InlineFunction(call, inlined, false, nullptr, /*InsertLifetime=*/false);
    if (!result.isSuccess()) {
      throw CompileError("'" + callee->getName().str() + "' cannot be inlined: " + result.getFailureReason());
    }
    pending.insert(pending.end(), inlined.InlinedCallSites.begin(), inlined.InlinedCallSites.end());
  }
}

bool is_passed_in_memory(const Parameter& parameter, const llvm::Function& kernel) {
  if (parameter.source != Parameter::Source::Argument) return parameter.kind == Parameter::Kind::Value;
  const llvm::Argument& argument = *kernel.getArg(parameter.argument);
  return argument.hasByValAttr() || argument.getType()->isAggregateType();
}

llvm::Type* parameter_type(const Parameter& parameter, const llvm::Function& kernel) {
  llvm::LLVMContext& context = kernel.getContext();
  if (is_passed_in_memory(parameter, kernel)) return llvm::PointerType::get(context, kPrivate);
  if (parameter.source == Parameter::Source::Argument) {
    llvm::Type* declared = kernel.getArg(parameter.argument)->getType();
    if (!declared->isTargetExtTy()) return declared;
    if (parameter.kind == Parameter::Kind::Value) return llvm::Type::getInt32Ty(context);
  }
  return llvm::PointerType::get(context, kGlobal);
}

llvm::Function& declare_entry(llvm::Function& kernel, const KernelInfo& info) {
  llvm::LLVMContext& context = kernel.getContext();
  llvm::SmallVector<llvm::Type*> types;
  for (const Parameter& parameter : info.parameters) types.push_back(parameter_type(parameter, kernel));
  auto* entry = llvm::Function::Create(llvm::FunctionType::get(llvm::Type::getVoidTy(context), types, false),
                                       llvm::GlobalValue::ExternalLinkage, "", kernel.getParent());
  entry->takeName(&kernel);
  entry->setCallingConv(llvm::CallingConv::SPIR_KERNEL);
  entry->setConvergent();
  entry->setDoesNotThrow();
  for (auto [parameter, argument] : llvm::zip(info.parameters, entry->args())) {
    if (!is_passed_in_memory(parameter, kernel)) continue;
    llvm::Type* bytes = llvm::ArrayType::get(llvm::Type::getInt8Ty(context), parameter.size);
    argument.addAttr(llvm::Attribute::getWithByValType(context, bytes));
    argument.addAttr(llvm::Attribute::getWithAlignment(context, llvm::Align(parameter.alignment)));
  }
  return *entry;
}

llvm::Value* argument_value(llvm::IRBuilderBase& builder, const llvm::Argument& declared, const KernelInfo& info) {
  llvm::Function& entry = *builder.GetInsertBlock()->getParent();
  const unsigned index = declared.getArgNo();
  llvm::Value* given = entry.getArg(index);
  if (info.arguments[index].kind == ArgumentKind::Sampler) return sampler_argument(builder, declared.getType(), given);
  if (info.arguments[index].kind == ArgumentKind::Image) {
    const auto descriptor = llvm::find_if(info.parameters, [&](const Parameter& parameter) {
      return parameter.source == Parameter::Source::ImageDescriptor && parameter.argument == index;
    });
    return image_argument(builder, declared.getType(), given, entry.getArg(descriptor - info.parameters.begin()));
  }
  return declared.getType()->isAggregateType() ? builder.CreateLoad(declared.getType(), given) : given;
}

void delete_other_functions(llvm::Function& entry) {
  llvm::Module& module = *entry.getParent();
  for (llvm::Function& function : module) {
    if (&function != &entry && !function.isDeclaration()) function.deleteBody();
  }
  // Nothing is left to read, but the reader must finish before functions that it knows are erased.
  check_read(module.materializeAll());
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (&function != &entry && function.use_empty()) function.eraseFromParent();
  }
}

bool orders_memory(const llvm::Instruction& instruction) { return instruction.isAtomic() || is_barrier(instruction); }

}  // namespace

llvm::Function& extract_kernel(llvm::Module& module, const KernelInfo& kernel) {
  llvm::Function& original = *module.getFunction(kernel.name);
  prepare_functions(original);
  llvm::Function& entry = declare_entry(original, kernel);
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(module.getContext(), "", &entry));
  llvm::SmallVector<llvm::Value*> arguments;
  for (const llvm::Argument& declared : original.args()) arguments.push_back(argument_value(builder, declared, kernel));
  llvm::CallInst* call = builder.CreateCall(&original, arguments);
  call->setCallingConv(original.getCallingConv());
  builder.CreateRetVoid();
  inline_all(*call);
  llvm::removeUnreachableBlocks(entry);
  delete_other_functions(entry);
  return entry;
}

void mark_unaliased_parameters(llvm::Function& entry, const KernelInfo& kernel, llvm::ArrayRef<unsigned> restricted) {
  // To LLVM, noalias also says that no other work-item writes the memory.
  const bool communicates = llvm::any_of(llvm::instructions(entry), orders_memory);
  for (llvm::Argument& parameter : entry.args()) {
    const unsigned index = parameter.getArgNo();
    const bool is_read_only = parameter.hasByValAttr() ||
                              (index < kernel.arguments.size() && kernel.arguments[index].access == ImageAccess::Read);
    if (is_read_only) parameter.addAttr(llvm::Attribute::ReadOnly);
    const bool is_restricted = llvm::is_contained(restricted, index);
    if (is_restricted) parameter.addAttr(llvm::Attribute::get(entry.getContext(), kRestrictedAttribute));
    if (is_read_only || (is_restricted && !communicates)) parameter.addAttr(llvm::Attribute::NoAlias);
  }
}

}  // namespace teracl::compiler
