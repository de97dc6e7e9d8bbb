#include "compiler/builtins/lower_builtins.h"

#include <llvm/IR/InstIterator.h>

#include <algorithm>

#include "compiler/builtins/call.h"
#include "compiler/builtins/origins.h"

namespace teracl::compiler {
namespace builtins {
namespace {

using Overloads = llvm::SmallVector<const Builtin*, 2>;

// The name that the tables list: without the type, width, rounding mode and other variations that `lower` reads itself.
std::string stem_of(llvm::StringRef name) {
  if (name.starts_with("convert_")) return "convert";
  if (name.starts_with("vload") || name.starts_with("vstore")) {
    return name.substr(0, name.rfind("_rt")).rtrim("0123456789").str();
  }
  if (name.starts_with("read_image") || name.starts_with("write_image")) return name.rtrim("fhiu").str();
  if (name.consume_front("atom_")) return "atomic_" + name.str();
  if (name.starts_with("atomic_")) name.consume_back("_explicit");
  return name.str();
}

const Overloads* find_overloads(llvm::StringRef name) {
  // Never destroyed, since another thread may be compiling while the process exits.
  static const auto& index = *[] {
    auto* map = new llvm::StringMap<Overloads>(512);
    for (const std::span<const Builtin> table :
         {atomic_builtins(), conversion_builtins(), geometric_builtins(), image_builtins(), integer_builtins(),
          math_builtins(), printf_builtins(), relational_builtins(), sub_group_builtins(), vector_builtins(),
          work_group_builtins()}) {
      for (const Builtin& builtin : table) (*map)[builtin.name].push_back(&builtin);
    }
    return map;
  }();
  const auto row = index.find(stem_of(name));
  return row == index.end() ? nullptr : &row->second;
}

std::optional<Signature> signature_of(std::string_view symbol) {
  if (symbol == "printf" || symbol.starts_with("__to_")) return Signature{.name = symbol};
  return demangle(symbol);
}

// Instructions and intrinsics that mean the same as a built-in, and that a back end does not have to implement.
std::optional<Signature> signature_of(const llvm::Instruction& instruction, const LoweringOptions& options) {
  if (instruction.getOpcode() == llvm::Instruction::FRem) return Signature{.name = "fmod"};
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  const llvm::Function* callee = call == nullptr ? nullptr : call->getCalledFunction();
  if (callee == nullptr || !callee->isDeclaration()) return std::nullopt;
  namespace id = llvm::Intrinsic;
  // clang-format off
  switch (callee->getIntrinsicID()) {
    case id::not_intrinsic: return signature_of(callee->getName());
    case id::fma: return options.has_fused_multiply_add ? std::nullopt : std::optional(Signature{.name = "fma"});
    case id::powi: return Signature{.name = "pown"};
    case id::acos: case id::asin: case id::atan: case id::atan2: case id::cos: case id::cosh: case id::exp:
    case id::exp10: case id::exp2: case id::ldexp: case id::log: case id::log10: case id::log2: case id::pow:
    case id::sin: case id::sinh: case id::tan: case id::tanh:
      return Signature{.name = id::getBaseName(callee->getIntrinsicID()).split('.').second};
    default: return std::nullopt;
  }
  // clang-format on
}

bool matches_letter(char letter, const Type* type, bool must_be_scalar) {
  const Type* element = type->getScalarType();
  const bool is_real = element->isHalfTy() || element->isFloatTy() || element->isDoubleTy();
  const bool is_integer =
      element->isIntegerTy() && llvm::is_contained({8U, 16U, 32U, 64U}, type->getScalarSizeInBits());
  const Type* narrow = must_be_scalar ? type : element;
  switch (letter) {
    case 'F':
    case 'r': return is_real;
    case 'I': return is_integer;
    case 'G':
    case 'a': return is_real || is_integer;
    case 'f': return narrow->isFloatTy();
    case 'i': return narrow->isIntegerTy(32);
    case 'n':
    case '*': return narrow->isIntegerTy();
    case 'p': return type->isPointerTy();
    case 'v': return type->isVoidTy();
    default: return true;
  }
}

bool matches(const Builtin& builtin, const Call& call) {
  const bool whole = builtin.shape == Shape::Whole;
  std::string_view letters = builtin.pattern.substr(2);
  llvm::SmallDenseMap<char, const Type*> bound;
  const auto accepts = [&](char letter, const Type* type) {
    if (!whole && type->isVectorTy() && lanes_of(type) != lanes_of(call.type)) return false;
    const Type* binding = whole ? type : type->getScalarType();
    if (letter >= 'A' && letter <= 'Z' && bound.try_emplace(letter, binding).first->second != binding) return false;
    return matches_letter(letter, type, whole);
  };
  const auto repeats = [&] { return letters == "*" || letters == "."; };
  for (const Value* operand : call.operands) {
    if (letters.empty() || !accepts(letters.front(), operand->getType())) return false;
    if (!repeats()) letters.remove_prefix(1);
  }
  return (letters.empty() || repeats()) && accepts(builtin.pattern.front(), call.type);
}

Value* lower_lanes(const Builtin& builtin, const Call& whole) {
  const bool widen = builtin.shape == Shape::RealLanes;
  Type* element = whole.type->getScalarType();
  Call call = whole;
  call.is_vector = whole.type->isVectorTy();
  call.was_half = widen && element->isHalfTy();
  call.type = call.was_half ? whole.ir.getFloatTy() : element;
  Values results;
  for (; call.lane < lanes_of(whole.type); ++call.lane) {
    for (auto [operand, source] : llvm::zip(call.operands, whole.operands)) {
      operand = source->getType()->isVectorTy() ? call.ir.CreateExtractElement(source, call.lane) : source;
      if (widen) operand = call.widen_half(operand);
    }
    Value* result = builtin.lower(call);
    call.require(result->getType() == call.type);
    results.push_back(call.was_half ? call.ir.CreateFPTrunc(result, element) : result);
  }
  return whole.join(results);
}

void replace(llvm::Instruction& instruction, const Overloads& overloads, Call call) {
  auto* original = llvm::dyn_cast<llvm::CallInst>(&instruction);
  call.operands.assign(instruction.op_begin(), original != nullptr ? original->arg_end() : instruction.op_end());
  call.is_relaxed = llvm::isa<llvm::FPMathOperator>(instruction) && instruction.hasApproxFunc();
  const auto* match = std::ranges::find_if(overloads, [&](const Builtin* row) { return matches(*row, call); });
  call.require(match != overloads.end());
  const Builtin& builtin = **match;
  call.ir.SetInsertPoint(&instruction);
  Value* result = builtin.shape == Shape::Whole ? builtin.lower(call) : lower_lanes(builtin, call);
  if (!call.type->isVoidTy()) {
    call.require(result != nullptr && result->getType() == call.type);
    instruction.replaceAllUsesWith(result);
  }
  instruction.eraseFromParent();
}

}  // namespace
}  // namespace builtins

bool is_builtin(std::string_view name) {
  if (name == std::string_view(builtins::kSamplerInitializer)) return true;
  const std::optional<builtins::Signature> signature = builtins::signature_of(name);
  return signature && builtins::find_overloads(signature->name) != nullptr;
}

void lower_builtins(llvm::Function& kernel, const LoweringOptions& options, const PrintfTarget& printf_target) {
  using namespace builtins;
  std::vector<std::pair<llvm::Instruction*, Signature>> calls;
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    if (const auto signature = signature_of(instruction, options)) calls.emplace_back(&instruction, *signature);
  }
  Library library(*kernel.getParent(), options.has_fused_multiply_add);
  llvm::IRBuilder<> ir(kernel.getContext());
  // From the back, so that splitting a block never moves the same instructions twice.
  for (const auto& [instruction, signature] : llvm::reverse(calls)) {
    if (const Overloads* overloads = find_overloads(signature.name)) {
      replace(*instruction, *overloads, Call{ir, options, library, printf_target, signature, instruction->getType()});
    }
  }
  library.inline_into(kernel);
  erase_handles(kernel);
  for (llvm::Function& function : llvm::make_early_inc_range(*kernel.getParent())) {
    if (function.isDeclaration() && function.use_empty()) function.eraseFromParent();
  }
}

}  // namespace teracl::compiler
