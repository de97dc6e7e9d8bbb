#include "compiler/r600/machine/balance.h"

#include <llvm/IR/IRBuilder.h>

#include <algorithm>

namespace teracl::r600::machine {
namespace {

// All of a chain's terms are live at its end once it is regrouped, so a longer one is done in pieces.
constexpr unsigned kMaxTerms = 8;
constexpr unsigned kMemoryLatency = 16;

bool is_associative(const llvm::Instruction& instruction) {
  return instruction.getType()->isIntegerTy() &&
         (instruction.getOpcode() == llvm::Instruction::Add || instruction.isBitwiseLogicOp());
}

class BlockBalancer {
 public:
  void run(llvm::BasicBlock& block) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(block)) {
      if (llvm::isa<llvm::PHINode>(instruction) || instruction.getType()->isVoidTy()) continue;
      unsigned depth = 0;
      for (const llvm::Value* operand : instruction.operand_values()) depth = std::max(depth, depths_.lookup(operand));
      depths_[&instruction] = depth + latency_of(instruction);
      if (is_associative(instruction)) extend_chain(instruction);
    }
  }

 private:
  struct Chain {
    llvm::SmallVector<llvm::Value*, kMaxTerms> terms;
    llvm::SmallVector<llvm::Instruction*, kMaxTerms> links;  // each after those that it uses
  };

  static unsigned latency_of(const llvm::Instruction& instruction) {
    if (instruction.mayReadOrWriteMemory()) return kMemoryLatency;
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    const bool is_input = call != nullptr && llvm::all_of(call->args(), llvm::IsaPred<llvm::Constant>);
    return is_input || llvm::isa<llvm::BitCastInst, llvm::ExtractElementInst>(instruction) ? 0 : 1;
  }

  void extend_chain(llvm::Instruction& link) {
    Chain chain;
    for (llvm::Value* operand : link.operand_values()) {
      const auto open = open_.find(operand);
      if (open == open_.end()) {
        chain.terms.push_back(operand);
        continue;
      }
      chain.terms.append(open->second.terms);
      chain.links.append(open->second.links);
      open_.erase(open);
    }
    chain.links.push_back(&link);
    const auto* user = link.hasOneUse() ? link.user_back() : nullptr;
    if (user != nullptr && user->getOpcode() == link.getOpcode() && user->getParent() == link.getParent() &&
        chain.terms.size() < kMaxTerms) {
      open_[&link] = std::move(chain);
    } else if (chain.terms.size() > 2) {
      regroup(chain);
    }
  }

  // Huffman's construction, with the greater of two depths in place of the sum of two weights.
  template <typename Combine>
  std::pair<unsigned, llvm::Value*> reduce(const Chain& chain, Combine combine) const {
    llvm::SmallVector<std::pair<unsigned, llvm::Value*>, kMaxTerms> pending;
    const auto add = [&](unsigned depth, llvm::Value* value) {
      pending.insert(llvm::partition_point(pending, [&](const auto& other) { return other.first <= depth; }),
                     {depth, value});
    };
    for (llvm::Value* term : chain.terms) add(depths_.lookup(term), term);
    while (pending.size() > 1) {
      const unsigned depth = pending[1].first + 1;
      llvm::Value* combined = combine(pending[0].second, pending[1].second);
      pending.erase(pending.begin(), pending.begin() + 2);
      add(depth, combined);
    }
    return pending.front();
  }

  void regroup(const Chain& chain) {
    auto* last = llvm::cast<llvm::BinaryOperator>(chain.links.back());
    if (reduce(chain, [](llvm::Value* first, llvm::Value*) { return first; }).first >= depths_.lookup(last)) return;
    llvm::IRBuilder<> builder(last);
    const auto [depth, result] = reduce(chain, [&](llvm::Value* first, llvm::Value* second) {
      llvm::Value*& made = made_[{last->getOpcode(), first, second}];
      if (made == nullptr) made = builder.CreateBinOp(last->getOpcode(), first, second);
      return made;
    });
    last->replaceAllUsesWith(result);
    for (llvm::Instruction* link : llvm::reverse(chain.links)) {
      depths_.erase(link);
      link->eraseFromParent();
    }
    if (llvm::isa<llvm::Instruction>(result)) depths_[result] = depth;
  }

  llvm::DenseMap<const llvm::Value*, unsigned> depths_;  // in groups from the block's start
  llvm::DenseMap<const llvm::Value*, Chain> open_;       // whose one user is a further link
  llvm::DenseMap<std::tuple<unsigned, llvm::Value*, llvm::Value*>, llvm::Value*> made_;
};

}  // namespace

void balance_chains(llvm::Function& function) {
  for (llvm::BasicBlock& block : function) BlockBalancer().run(block);
}

}  // namespace teracl::r600::machine
