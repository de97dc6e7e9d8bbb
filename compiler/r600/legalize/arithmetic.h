#pragma once

#include <llvm/IR/IntrinsicInst.h>

#include "compiler/r600/legalize/values.h"

// The legal form of instructions that only compute. Each throws CompileError for what it does not know.
namespace teracl::r600::legalize {

[[nodiscard]] Vals legal_binary(const llvm::BinaryOperator& operation, const ValueMap& values);
[[nodiscard]] Vals legal_compare(const llvm::CmpInst& comparison, const ValueMap& values);
[[nodiscard]] Vals legal_cast(const llvm::CastInst& conversion, const ValueMap& values);
[[nodiscard]] Vals legal_address(const llvm::GetElementPtrInst& address, const ValueMap& values);
[[nodiscard]] Vals legal_intrinsic(const llvm::IntrinsicInst& call, const ValueMap& values);

// The float or double that an operand holds.
[[nodiscard]] Val real_operand(const llvm::Instruction& user, unsigned index, const ValueMap& values);

// Whether the hardware's own approximation may stand for `operation`.
[[nodiscard]] bool may_approximate(const llvm::Instruction& operation);

}  // namespace teracl::r600::legalize
