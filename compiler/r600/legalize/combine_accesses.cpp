#include <llvm/ADT/MapVector.h>

#include <algorithm>
#include <map>

#include "compiler/r600/legalize/accesses.h"
#include "compiler/r600/legalize/polish.h"

namespace teracl::r600::legalize {
namespace {

// Dword accesses that may all move to one place, by their distance from a common address.
struct Run {
  Val base;
  std::map<std::int32_t, llvm::CallInst*> calls;
};

class BlockCombiner {
 public:
  explicit BlockCombiner(Emitter& emitter) : emitter_(emitter) {}

  std::vector<Access> run(llvm::BasicBlock& block) {
    for (llvm::Instruction& instruction : block) {
      if (const std::optional<LegalOp> op = legal_op_of(instruction))
        visit(*op, llvm::cast<llvm::CallInst>(instruction));
    }
    close_all();
    close(cached_fetches_);
    std::ranges::sort(accesses_, [](const Access& a, const Access& b) { return a.position->comesBefore(b.position); });
    return std::move(accesses_);
  }

 private:
  using Runs = llvm::MapVector<llvm::Value*, Run>;

  // Fetches move up to the first of their run, and stores down to the last. Neither may pass what it could depend on.
  struct WindowState {
    Runs coherent_fetches;
    Runs stores;  // At most one: stores through different pointers keep their order.
  };

  void visit(LegalOp op, llvm::CallInst& call) {
    if (op == LegalOp::Barrier || op == LegalOp::WaitForStores || op == LegalOp::LocalAtomic ||
        op == LegalOp::LocalCompareExchange) {
      close_all();
    }
    const std::optional<unsigned> operand = address_operand(op);
    if (!operand) return;
    const Sum address = peel_constant(call.getArgOperand(*operand));
    WindowState& window = windows_.at(abi::rat(window_of(call)));
    const bool is_cached = is_cached_fetch(call);
    if (!is_fetch(call)) close(window.coherent_fetches);
    if (!is_cached && (op != LegalOp::Store32 || !window.stores.contains(address.variable.get()))) close(window.stores);

    if (op == LegalOp::Store32) {
      add(window.stores, address, call);
    } else if (op == LegalOp::Fetch32) {
      add(is_cached ? cached_fetches_ : window.coherent_fetches, address, call);
    } else {
      accesses_.push_back({{&call}, &call, address});
    }
  }

  Sum peel_constant(llvm::Value* address) const {
    const Offset sum = split_offset(address);
    return {emitter_.wrap(sum.base), sum.constant};
  }

  void add(Runs& runs, const Sum& address, llvm::CallInst& call) {
    Run& run = runs[address.variable.get()];
    run.base = address.variable;
    const auto offset = static_cast<std::int32_t>(address.constant);
    const bool is_askew = !run.calls.empty() && ((run.calls.begin()->first ^ offset) & 3) != 0;
    if (is_askew || run.calls.contains(offset)) close(run);
    run.calls[offset] = &call;
  }

  void close(Run& run) {
    for (auto next = run.calls.begin(); next != run.calls.end();) {
      const std::int64_t first = next->first;
      const bool reads = is_fetch(*next->second);
      Access access{{}, next->second, {run.base, static_cast<std::uint32_t>(first)}};
      const auto has_dword = [&](int lane) {
        return run.calls.contains(static_cast<std::int32_t>(first + (4 * lane)));
      };
      // A store has one, two or four dwords.
      int lanes = reads || (has_dword(1) && has_dword(2) && has_dword(3)) ? 4 : 1;
      if (lanes == 1 && has_dword(1)) lanes = 2;
      for (; next != run.calls.end() && next->first < first + (4 * lanes); ++next) {
        access.lanes.resize((next->first - first) / 4);
        access.lanes.push_back(next->second);
        if (next->second != access.position && next->second->comesBefore(access.position) == reads) {
          access.position = next->second;
        }
      }
      if (access.lanes.size() == 3) access.lanes.push_back(nullptr);
      accesses_.push_back(std::move(access));
    }
    run.calls.clear();
  }

  void close(Runs& runs) {
    for (auto& [base, run] : runs) close(run);
    runs.clear();
  }

  void close_all() {
    for (WindowState& window : windows_) {
      close(window.coherent_fetches);
      close(window.stores);
    }
  }

  Emitter& emitter_;
  Runs cached_fetches_;
  std::array<WindowState, abi::kWindowCount> windows_;
  std::vector<Access> accesses_;
};

}  // namespace

bool is_fetch(const llvm::Instruction& instruction) {
  const std::optional<LegalOp> op = legal_op_of(instruction);
  return op >= LegalOp::Fetch8 && op <= LegalOp::Fetch128;
}

bool is_cached_fetch(const llvm::Instruction& instruction) {
  return is_fetch(instruction) && constant_operand(llvm::cast<llvm::CallInst>(instruction), 1) == 0;
}

std::optional<unsigned> address_operand(LegalOp op) {
  switch (op) {
    case LegalOp::Fetch8:
    case LegalOp::Fetch16:
    case LegalOp::Fetch32:
    case LegalOp::Atomic: return 2;
    case LegalOp::Store8:
    case LegalOp::Store16:
    case LegalOp::Store32:
    case LegalOp::StoreMasked:
    case LegalOp::CompareExchange: return 1;
    default: return std::nullopt;
  }
}

std::vector<Access> combine_accesses(llvm::Function& function, Emitter& emitter) {
  std::vector<Access> accesses;
  for (llvm::BasicBlock& block : function) llvm::append_range(accesses, BlockCombiner(emitter).run(block));
  return accesses;
}

}  // namespace teracl::r600::legalize
