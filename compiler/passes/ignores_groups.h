#pragma once

#include "compiler/kernel_info.h"

namespace llvm {
class Function;
}  // namespace llvm

namespace teracl::compiler {

// Whether a kernel cannot tell how its items are grouped, so that a device may group them as it likes. It must have
// been lowered without a local size.
[[nodiscard]] bool ignores_groups(const llvm::Function& lowered, const KernelInfo& kernel);

}  // namespace teracl::compiler
