#include "compiler/passes/ignores_groups.h"

#include <llvm/IR/InstIterator.h>

#include <algorithm>

#include "compiler/passes/primitives.h"

namespace teracl::compiler {

bool ignores_groups(const llvm::Function& lowered, const KernelInfo& kernel) {
  // Lowering folds a required size, and so hides the queries that would give the kernel away.
  if (kernel.required_group_size || kernel.local_bytes != 0 ||
      std::ranges::count(kernel.parameters, Parameter::Kind::Local, &Parameter::kind) != 0) {
    return false;
  }
  return llvm::none_of(llvm::instructions(lowered), [](const llvm::Instruction& instruction) {
    const std::optional<Primitive> primitive = primitive_of(instruction);
    return primitive && !llvm::is_contained({Primitive::WorkDim, Primitive::GlobalId, Primitive::GlobalSize,
                                             Primitive::GlobalOffset, Primitive::AddressSpaceOf, Primitive::Sample},
                                            *primitive);
  });
}

}  // namespace teracl::compiler
