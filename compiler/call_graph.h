#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>

#include <cstdint>
#include <unordered_map>
#include <vector>

namespace teracl::compiler {

// The optional features that code can be seen to use, as bits.
enum Need : unsigned {
  kNeedsDoubles = 1U << 0,
  kNeedsHalves = 1U << 1,
  kNeedsImages = 1U << 2,
  kNeedsInt64Atomics = 1U << 3,
  kNeedsGenericAddressSpace = 1U << 4,
  kNeedsProgramVariables = 1U << 5,
};

// All that a kernel touches, itself or through the functions that it calls.
struct Reach {
  llvm::SetVector<const llvm::Function*> builtins;
  llvm::SetVector<const llvm::GlobalVariable*> variables;
  unsigned needs = 0;
};

// Reads each function of a linked module once, however many kernels share it.
class CallGraph {
 public:
  // Throws CompileError if the kernel cannot be inlined into one function: it reaches something undefined, recursion,
  // an indirect call, or too much code.
  [[nodiscard]] Reach reach_of(const llvm::Function& kernel);

 private:
  struct Node {
    llvm::SmallSetVector<const llvm::Function*, 4> callees;
    Reach own;
    std::uint64_t inlined_size = 0;
    bool finished = false;
  };

  const Node& visit(const llvm::Function& function);
  void visit_call(const llvm::CallBase& call, Node& node);

  std::unordered_map<const llvm::Function*, Node> nodes_;
  std::vector<const llvm::Function*> path_;
};

}  // namespace teracl::compiler
