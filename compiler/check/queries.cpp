#include "compiler/check/queries.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

#include "compiler/bitcode.h"
#include "compiler/large_stack.h"

namespace teracl::compiler::check {
namespace {

template <typename Query>
auto ask_module(const Module& executable, const Query& query) {
  return with_large_stack([&] { return query(*read_bitcode_lazily(executable.bitcode, *make_context())); });
}

template <typename Query>
auto ask_kernel(const Module& executable, const KernelInfo& kernel, const Query& query) {
  return ask_module(executable, [&](const llvm::Module& module) {
    llvm::Function& function = *module.getFunction(kernel.name);
    check_read(function.materialize());
    return query(function);
  });
}

}  // namespace

bool has_debug_information(const Module& executable) {
  return ask_module(executable, [](llvm::Module& module) {
    check_read(module.materializeMetadata());
    return !module.debug_compile_units().empty();
  });
}

std::vector<std::string> base_type_names(const Module& executable, const KernelInfo& kernel) {
  return ask_kernel(executable, kernel, [&](const llvm::Function& function) {
    std::vector<std::string> names(kernel.arguments.size());
    if (const llvm::MDNode* list = function.getMetadata("kernel_arg_base_type")) {
      for (auto [name, operand] : llvm::zip(names, list->operands())) {
        if (const auto* text = llvm::dyn_cast_or_null<llvm::MDString>(operand)) name = text->getString();
      }
    }
    return names;
  });
}

std::string embedded_source(const Module& executable, const KernelInfo& kernel) {
  return ask_kernel(executable, kernel, [](const llvm::Function& function) {
    const llvm::DISubprogram* subprogram = function.getSubprogram();
    return subprogram != nullptr ? subprogram->getSource().value_or("").str() : "";
  });
}

}  // namespace teracl::compiler::check
