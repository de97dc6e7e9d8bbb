#pragma once

#include "compiler/builtins/call.h"
#include "compiler/builtins/library/constants.h"

namespace teracl::compiler::builtins {

// The mode that a name's _rte, _rtz, _rtp or _rtn states.
[[nodiscard]] Rounding rounding_of(llvm::StringRef name, Rounding otherwise);

// Converts a floating-point scalar to another such type.
[[nodiscard]] Value* convert_real(const Call& call, Value* value, Type* type, Rounding rounding);

}  // namespace teracl::compiler::builtins
