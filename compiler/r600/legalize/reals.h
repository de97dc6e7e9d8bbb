#pragma once

#include <llvm/ADT/FloatingPointMode.h>

#include "compiler/r600/legalize/emitter.h"

// The operations on float and double that the hardware lacks or only approximates.
namespace teracl::r600::legalize {

[[nodiscard]] Val absolute(Val x);
[[nodiscard]] Val copy_sign(Val magnitude, Val sign);
[[nodiscard]] Val is_nan(Val x);
[[nodiscard]] Val is_in_class(Val x, llvm::FPClassTest classes);
[[nodiscard]] Val compare_reals(llvm::CmpInst::Predicate predicate, Val a, Val b);

// Rounds once where the chip can, and otherwise twice.
[[nodiscard]] Val multiply_add(Val a, Operand b, Operand c);

// `id` is floor, ceil, trunc, round or roundeven.
[[nodiscard]] Val round_to_whole(llvm::Intrinsic::ID id, Val x);

// `id` is minnum or maxnum.
[[nodiscard]] Val extreme(llvm::Intrinsic::ID id, Val a, Val b);

// Within 2.5 and 3 ULP on float, however poor the hardware's approximations are. Correctly rounded on double.
[[nodiscard]] Val divide(Val a, Val b);
[[nodiscard]] Val square_root(Val x);

}  // namespace teracl::r600::legalize
