#include "compiler/call_graph.h"

#include <fmt/format.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include "compiler/builtins/lower_builtins.h"
#include "compiler/error.h"
#include "compiler/kernel_info.h"
#include "compiler/limits.h"
#include "compiler/program_data.h"

namespace teracl::compiler {
namespace {

// The name that the program's author knows. Clang moves a kernel's body into a function with this prefix.
std::string source_name(const llvm::Value& value) {
  llvm::StringRef name = value.getName();
  name.consume_front("__clang_ocl_kern_imp_");
  return llvm::demangle(name);
}

unsigned needs_of(const llvm::Type& type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(&type);
  if (vector != nullptr && vector->getNumElements() > kMaxVectorElements) {
    throw CompileError(
        fmt::format("a vector has {} elements, and the limit is {}", vector->getNumElements(), kMaxVectorElements));
  }
  const llvm::Type* scalar = type.getScalarType();
  if (scalar->isDoubleTy()) return kNeedsDoubles;
  if (scalar->isHalfTy()) return kNeedsHalves;
  if (scalar->isPointerTy() && scalar->getPointerAddressSpace() == kGeneric) return kNeedsGenericAddressSpace;
  const auto* opaque = llvm::dyn_cast<llvm::TargetExtType>(scalar);
  return opaque != nullptr && opaque->getName().contains("Image") ? kNeedsImages : 0;
}

bool is_64_bit_atomic(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  const bool calls_atomic =
      callee != nullptr && callee->isDeclaration() && callee->getName().ltrim("_Z0123456789").starts_with("atom");
  if (!calls_atomic && !instruction.isAtomic()) return false;
  const auto is_wide = [](const llvm::Value* value) { return value->getType()->getScalarSizeInBits() == 64; };
  return is_wide(&instruction) || llvm::any_of(instruction.operand_values(), is_wide);
}

void note_global(const llvm::GlobalValue& global, const llvm::Function& user, Reach& reach) {
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&global);
  if (variable == nullptr) {
    throw CompileError(fmt::format("'{}' takes the address of '{}', and function pointers are not supported",
                                   source_name(user), source_name(global)));
  }
  if (variable->isDeclaration()) {
    throw CompileError(fmt::format("undefined variable '{}', used by '{}'", source_name(*variable), source_name(user)));
  }
  if (variable->getAddressSpace() == kGlobal && !variable->isConstant()) reach.needs |= kNeedsProgramVariables;
  reach.variables.insert(variable);
}

void note_operands(const llvm::Instruction& instruction, Reach& reach) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  reach.needs |= needs_of(*instruction.getType());
  if (is_64_bit_atomic(instruction)) reach.needs |= kNeedsInt64Atomics;
  for (const llvm::Use& operand : call != nullptr ? call->args() : instruction.operands()) {
    reach.needs |= needs_of(*operand->getType());
    if (const auto* constant = llvm::dyn_cast<llvm::Constant>(operand)) {
      for_each_global(*constant,
                      [&](const llvm::GlobalValue& global) { note_global(global, *instruction.getFunction(), reach); });
    }
  }
}

}  // namespace

void CallGraph::visit_call(const llvm::CallBase& call, Node& node) {
  const llvm::Function* callee = call.getCalledFunction();
  const auto refuse = [&](const std::string& what) {
    throw CompileError(fmt::format("{}, called by '{}'", what, source_name(*call.getFunction())));
  };
  if (call.isInlineAsm()) refuse("unsupported inline assembly");
  if (callee == nullptr) {
    const llvm::Value& target = *call.getCalledOperand();
    refuse(llvm::isa<llvm::Function>(target) ? fmt::format("conflicting types for function '{}'", source_name(target))
                                             : "unsupported function pointer");
  } else if (!callee->isDeclaration()) {
    if (callee->isVarArg()) refuse(fmt::format("unsupported variadic function '{}'", source_name(*callee)));
    node.inlined_size = llvm::SaturatingAdd(node.inlined_size, visit(*callee).inlined_size);
    node.callees.insert(callee);
  } else if (!callee->isIntrinsic() && node.own.builtins.insert(callee) && !is_builtin(callee->getName())) {
    refuse(fmt::format("undefined function '{}'", source_name(*callee)));
  }
}

const CallGraph::Node& CallGraph::visit(const llvm::Function& function) {
  const auto [position, is_new] = nodes_.try_emplace(&function);
  Node& node = position->second;
  if (node.finished) return node;
  if (!is_new) {
    std::string cycle;
    for (auto caller = llvm::find(path_, &function); caller != path_.end(); ++caller) {
      cycle += source_name(**caller) + " -> ";
    }
    throw CompileError("recursion is not allowed in OpenCL: " + cycle + source_name(function));
  }
  if (path_.size() >= kMaxCallDepth) {
    throw CompileError(
        fmt::format("calls nest deeper than the limit of {} at '{}'", kMaxCallDepth, source_name(function)));
  }

  path_.push_back(&function);
  node.inlined_size = function.getInstructionCount();
  for (const llvm::Argument& argument : function.args()) node.own.needs |= needs_of(*argument.getType());
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    note_operands(instruction, node.own);
    if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) visit_call(*call, node);
  }
  path_.pop_back();
  node.finished = true;
  return node;
}

Reach CallGraph::reach_of(const llvm::Function& kernel) {
  if (const std::uint64_t size = visit(kernel).inlined_size; size > kMaxInlinedInstructions) {
    throw CompileError(fmt::format("kernel '{}' has {} instructions once its calls are inlined, and the limit is {}",
                                   source_name(kernel), size, kMaxInlinedInstructions));
  }
  Reach reach;
  llvm::SetVector<const llvm::Function*> functions;
  functions.insert(&kernel);
  for (std::size_t next = 0; next < functions.size(); ++next) {
    const Node& node = nodes_.at(functions[next]);
    functions.insert_range(node.callees);
    reach.builtins.insert_range(node.own.builtins);
    reach.variables.insert_range(node.own.variables);
    reach.needs |= node.own.needs;
  }
  return reach;
}

}  // namespace teracl::compiler
