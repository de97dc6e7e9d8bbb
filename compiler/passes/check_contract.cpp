#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/bitcode.h"
#include "compiler/error.h"
#include "compiler/passes/lowering_passes.h"
#include "compiler/passes/primitives.h"

namespace teracl::compiler {
namespace {

bool is_supported(const llvm::CallInst& call) {
  namespace id = llvm::Intrinsic;
  switch (call.getIntrinsicID()) {
    case id::abs:
    case id::bitreverse:
    case id::bswap:
    case id::ctlz:
    case id::ctpop:
    case id::cttz:
    case id::fshl:
    case id::fshr:
    case id::smax:
    case id::smin:
    case id::umax:
    case id::umin:
    case id::sadd_sat:
    case id::ssub_sat:
    case id::uadd_sat:
    case id::usub_sat:
    case id::fptosi_sat:
    case id::fptoui_sat:
    case id::ceil:
    case id::floor:
    case id::trunc:
    case id::rint:
    case id::nearbyint:
    case id::round:
    case id::roundeven:
    case id::minnum:
    case id::maxnum:
    case id::minimum:
    case id::maximum:
    case id::minimumnum:
    case id::maximumnum:
    case id::sqrt:
    case id::fma:
    case id::fmuladd:
    case id::fabs:
    case id::copysign:
    case id::canonicalize: return true;
    // The built-ins leave these only for a device that has them as instructions.
    case id::sin:
    case id::cos:
    case id::exp2:
    case id::log2: return call.hasApproxFunc();
    default: return primitive_of(call).has_value();
  }
}

[[noreturn]] void breach(const std::string& what) {
  throw CompileError("internal compiler error: the lowered kernel has " + what);
}

bool is_bytes(const llvm::Type* type) { return type->isArrayTy() && type->getArrayElementType()->isIntegerTy(8); }

bool may_touch_vectors(const llvm::Instruction& instruction) {
  if (llvm::isa<llvm::InsertElementInst, llvm::ExtractElementInst>(instruction)) {
    return llvm::isa<llvm::ConstantInt>(instruction.getOperand(instruction.getNumOperands() - 1));
  }
  return llvm::isa<llvm::LoadInst, llvm::StoreInst, llvm::BitCastInst>(instruction) ||
         primitive_of(instruction) == Primitive::Sample;
}

// What is wrong with one of the instruction's operands or its result, or null.
const char* fault_of(const llvm::Value& value, const llvm::Instruction& instruction) {
  const llvm::Type* type = value.getType();
  if (llvm::isa<llvm::ConstantExpr>(value)) return "a constant expression";
  if (type->isTargetExtTy()) return "an opaque value";
  if (type->isVectorTy() && !may_touch_vectors(instruction)) return "a vector operation";
  const bool is_exchange_result = llvm::isa<llvm::AtomicCmpXchgInst>(value) &&
                                  llvm::isa<llvm::AtomicCmpXchgInst, llvm::ExtractValueInst>(instruction);
  return type->isAggregateType() && !is_exchange_result ? "an aggregate value" : nullptr;
}

const char* fault_of(const llvm::Instruction& instruction) {
  if (llvm::isa<llvm::SwitchInst, llvm::UnreachableInst>(instruction) ||
      instruction.getOpcode() == llvm::Instruction::FRem) {
    return "a forbidden instruction";
  }
  if (const auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
    const llvm::Type* element = address->getSourceElementType();
    if (address->getNumIndices() != 1 || !(element->isIntegerTy(8) || is_bytes(element))) return "a typed address";
  }
  if (const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
    if (!variable->isStaticAlloca() || !is_bytes(variable->getAllocatedType())) return "a typed or late alloca";
  }
  for (const llvm::Value* operand : instruction.operand_values()) {
    if (const char* fault = fault_of(*operand, instruction)) return fault;
  }
  return fault_of(instruction, instruction);
}

void check_globals(const llvm::Function& entry) {
  for (const llvm::Function& function : *entry.getParent()) {
    if (&function != &entry && !function.isDeclaration()) breach("a second function, " + function.getName().str());
  }
  for (const llvm::GlobalVariable& variable : entry.getParent()->globals()) {
    const unsigned space = variable.getAddressSpace();
    if (!is_bytes(variable.getValueType()) || (space != kLocal && space != kConstant)) {
      breach("a forbidden variable, " + variable.getName().str());
    }
    if (!llvm::all_of(variable.users(), llvm::IsaPred<llvm::Instruction>)) {
      breach("a constant that uses " + variable.getName().str());
    }
  }
}

void check_flow(llvm::Function& entry) {
  if (instructions_of<llvm::ReturnInst>(entry).size() != 1) breach("other than one return");
  const llvm::DominatorTree dominators(entry);
  const llvm::LoopInfo loops(dominators);
  llvm::ReversePostOrderTraversal<const llvm::Function*> order(&entry);
  if (llvm::containsIrreducibleCFG<const llvm::BasicBlock*>(order, loops)) breach("irreducible control flow");
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (!loop->isLoopSimplifyForm()) breach("a loop that is not in simplified form");
  }
}

}  // namespace

void check_supported(const llvm::Function& entry) {
  const auto refuse = [&](const std::string& what) {
    throw CompileError("kernel '" + entry.getName().str() + "' uses " + what + ", which is not supported");
  };
  for (const llvm::Instruction& instruction : llvm::instructions(entry)) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call != nullptr && !is_supported(*call))
      refuse("'" + llvm::demangle(call->getCalledOperand()->getName()) + "'");
    const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (variable != nullptr && variable->isArrayAllocation()) refuse("a private array whose size is not constant");
  }
}

void check_contract(llvm::Function& entry) {
  check_valid(*entry.getParent());
  check_supported(entry);
  check_globals(entry);
  check_flow(entry);
  for (const llvm::Instruction& instruction : llvm::instructions(entry)) {
    if (const char* fault = fault_of(instruction)) breach(std::string(fault) + ":" + to_text(instruction));
  }
}

}  // namespace teracl::compiler
