#include <llvm/IR/Instructions.h>

#include "compiler/passes/lowering_passes.h"

namespace teracl::compiler {

bool fold_global_size(llvm::Function& function, const Extent& global_size, const Extent& local_size) {
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(function)) {
    const auto fold = [&](std::uint64_t value) {
      replace_and_erase(*call, llvm::ConstantInt::get(call->getType(), value));
    };
    const auto bound = [&](std::uint64_t count) {
      if (count == 1) return fold(0);
      call->addRangeRetAttr({llvm::APInt(64, 0), llvm::APInt(64, count)});
    };
    const auto global = [&] { return global_size.at(dimension_of(*call)); };
    const auto local = [&] { return local_size.at(dimension_of(*call)); };
    const std::optional<Primitive> primitive = primitive_of(*call);
    if (!primitive) continue;
    switch (*primitive) {
      case Primitive::EnqueuedLocalSize: fold(local()); break;
      case Primitive::GlobalSize: fold(global()); break;
      case Primitive::GlobalOffset: fold(0); break;
      case Primitive::NumGroups: fold(global() / local()); break;
      case Primitive::GlobalId: bound(global()); break;
      case Primitive::GroupId: bound(global() / local()); break;
      default: break;
    }
  }
  return true;
}

}  // namespace teracl::compiler
