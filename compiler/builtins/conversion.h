#pragma once

#include "compiler/builtins/call.h"
#include "compiler/builtins/library/constants.h"

namespace teracl::compiler::builtins {

// The mode that a name's _rte, _rtz, _rtp or _rtn states.
[[nodiscard]] Rounding rounding_of(llvm::StringRef name, Rounding otherwise);

// Between a half's 16 bits and a float or double.
[[nodiscard]] Value* to_half_bits(const Call& call, Value* real, Rounding rounding);
[[nodiscard]] Value* from_half_bits(const Call& call, Value* bits);

}  // namespace teracl::compiler::builtins
