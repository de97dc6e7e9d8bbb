// A fetch takes as long as four groups whatever its width, and a store of less than a dword takes the slow path to
// memory. So neighbouring bytes and shorts travel as dwords.

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <map>

#include "compiler/r600/legalize/accesses.h"
#include "compiler/r600/legalize/facts.h"
#include "compiler/r600/legalize/polish.h"

namespace teracl::r600::legalize {
namespace {

constexpr unsigned kSlotsOfAFetch = 24;  // 16 to issue, and its share of a wait.

// Accesses of one size to one window, by their distance from a common address.
struct Run {
  llvm::Value* base = nullptr;
  unsigned bytes = 0;
  std::uint32_t window = 0;
  std::map<std::int32_t, llvm::CallInst*> calls{};
};

using Piece = std::pair<std::int32_t, llvm::CallInst*>;

// Cuts a run wherever the next access starts more than `reach` bytes after the last.
std::vector<std::vector<Piece>> clusters_of(const Run& run, std::int64_t reach) {
  std::vector<std::vector<Piece>> clusters;
  for (const Piece piece : run.calls) {
    if (clusters.empty() || std::int64_t{piece.first} - clusters.back().back().first > reach) clusters.emplace_back();
    clusters.back().push_back(piece);
  }
  return clusters;
}

Run run_of(const llvm::CallInst& call, LegalOp op, llvm::Value* base) {
  return {base, op == LegalOp::Fetch8 || op == LegalOp::Store8 ? 1U : 2U, constant_operand(call, 0)};
}

std::uint32_t mask_of(const Run& run) { return (1U << (8 * run.bytes)) - 1; }

class Joiner {
 public:
  Joiner(llvm::Function& function, Emitter& emitter) : function_(function), emitter_(emitter) {}

  void run() {
    for (llvm::BasicBlock& block : function_) survey(block);
    if (fetches_.empty() && stores_.empty()) return;
    const Facts facts(function_);
    for (const Run& run : fetches_) join_fetches(run, facts.trailing_zeros(run.base) >= 2);
    for (const Run& run : stores_) join_stores(run, facts.trailing_zeros(run.base) >= 2);
    // Not before, since a run's base may itself be one of these.
    for (const auto [call, value] : replacements_) call->replaceAllUsesWith(value);
    for (const auto [call, value] : replacements_) call->eraseFromParent();
  }

 private:
  void survey(llvm::BasicBlock& block) {
    llvm::MapVector<std::pair<llvm::Value*, unsigned>, Run> fetches;
    std::size_t fetch_count = 0;
    bool is_open = false;  // Whether the last run of stores may grow.
    for (llvm::Instruction& instruction : block) {
      const std::optional<LegalOp> op = legal_op_of(instruction);
      if (!op || !instruction.mayReadOrWriteMemory()) continue;
      if (op == LegalOp::FrameRead || (accesses_local_memory(instruction) && !instruction.mayWriteToMemory())) continue;
      auto& call = llvm::cast<llvm::CallInst>(instruction);
      if (op == LegalOp::Store8 || op == LegalOp::Store16) {
        add_store(call, *op, std::exchange(is_open, true));
      } else if (!is_cached_fetch(call)) {
        is_open = false;
      } else if (op == LegalOp::Fetch8 || op == LegalOp::Fetch16) {
        const Offset address = split_offset(call.getArgOperand(2));
        const Run empty = run_of(call, *op, address.base);
        fetches.try_emplace({address.base, empty.bytes}, empty).first->second.calls.emplace(address.constant, &call);
        ++fetch_count;
      }
    }
    // Taking a dword apart costs slots, which only a block that waits for its fetches has to spare.
    if (fetch_count * kSlotsOfAFetch <= block.size()) return;
    for (auto& [key, run] : fetches) fetches_.push_back(std::move(run));
  }

  void add_store(llvm::CallInst& call, LegalOp op, bool may_extend) {
    const Offset address = split_offset(call.getArgOperand(1));
    const Run empty = run_of(call, op, address.base);
    const auto offset = static_cast<std::int32_t>(address.constant);
    const auto extends = [&](const Run& run) {
      return run.base == empty.base && run.bytes == empty.bytes && run.window == empty.window &&
             !run.calls.contains(offset);
    };
    if (!may_extend || !extends(stores_.back())) stores_.push_back(empty);
    stores_.back().calls[offset] = &call;
  }

  Val address_of(const Run& run, std::int32_t offset) { return emitter_.wrap(run.base) + offset; }

  void join_fetches(const Run& run, bool is_aligned) {
    for (const std::vector<Piece>& cluster : clusters_of(run, 4)) {
      if (cluster.size() < (is_aligned ? 2 : 3)) continue;
      const auto comes_first = [](const Piece& a, const Piece& b) { return a.second->comesBefore(b.second); };
      emitter_.builder().SetInsertPoint(std::ranges::min(cluster, comes_first).second);
      const std::int32_t first = is_aligned ? cluster.front().first & ~3 : cluster.front().first;
      const Val start = address_of(run, first);
      const Val aligned = is_aligned ? start : start & ~3U;
      const auto dword = [&](unsigned index) {
        return emitter_.op(LegalOp::Fetch32, {run.window, 0, aligned + (4 * index), 0});
      };
      Vals words;
      const unsigned count = ((cluster.back().first - first) / 4) + 1;
      while (words.size() < count + (is_aligned ? 0 : 1)) words.push_back(dword(words.size()));
      for (unsigned index = 0; index < count && !is_aligned; ++index) {
        words[index] = funnel_right(words[index + 1], words[index], start << 3);
      }
      for (const auto [offset, call] : cluster) {
        emitter_.builder().SetInsertPoint(call);
        const unsigned place = offset - first;
        replacements_.emplace_back(call, ((words[place / 4] >> (8 * (place % 4))) & mask_of(run)).get());
      }
    }
  }

  // The dwords that hold the pieces, counted from `first`, and the masks of their bits.
  std::pair<Vals, std::vector<std::uint32_t>> pack(const Run& run, std::span<const Piece> pieces, std::int32_t first) {
    Vals words(((pieces.back().first - first) / 4) + 1, emitter_.word(0));
    std::vector<std::uint32_t> masks(words.size());
    for (const auto [offset, call] : pieces) {
      const unsigned place = offset - first;
      const unsigned shift = 8 * (place % 4);
      const Val value = emitter_.wrap(call->getArgOperand(2));
      const bool is_topmost = (place % 4) + run.bytes == 4;
      words[place / 4] = words[place / 4] | ((is_topmost ? value : value & mask_of(run)) << shift);
      masks[place / 4] |= mask_of(run) << shift;
    }
    return {words, masks};
  }

  void store_aligned(const Run& run, std::span<const Piece> pieces, std::int32_t first) {
    const auto [words, masks] = pack(run, pieces, first);
    for (unsigned index = 0; index < words.size(); ++index) {
      const Val address = address_of(run, first + static_cast<std::int32_t>(4 * index));
      if (masks[index] == ~0U) {
        emitter_.op(LegalOp::Store32, {run.window, address, words[index]});
      } else {
        emitter_.op(LegalOp::StoreMasked, {run.window, address, words[index], masks[index]});
      }
    }
  }

  // Whole dwords, at an address that is not a multiple of 4.
  void store_askew(const Run& run, std::span<const Piece> pieces) {
    const Vals words = pack(run, pieces, pieces.front().first).first;
    const Val start = address_of(run, pieces.front().first);
    const Val shift = (start & 3) << 3;
    const Val high_bytes = emitter_.word(~0U) << shift;
    emitter_.op(LegalOp::StoreMasked, {run.window, start, words.front() << shift, high_bytes});
    for (unsigned index = 1; index < words.size(); ++index) {
      emitter_.op(LegalOp::Store32,
                  {run.window, start + (4 * index), funnel_right(words[index], words[index - 1], -shift)});
    }
    emitter_.op(LegalOp::StoreMasked,
                {run.window, start + (4 * words.size()), words.back() >> (-shift & 31), ~high_bytes});
  }

  void store_alone(const Run& run, const Piece& piece) {
    const Val address = address_of(run, piece.first);
    const Val shift = (address & 3) << 3;
    const Val value = emitter_.wrap(piece.second->getArgOperand(2)) & mask_of(run);
    emitter_.op(LegalOp::StoreMasked, {run.window, address, value << shift, emitter_.word(mask_of(run)) << shift});
  }

  void store_at_any_alignment(const Run& run, std::span<const Piece> pieces, llvm::Instruction& position) {
    const std::size_t in_dwords = llvm::alignDown(pieces.size(), 4 / run.bytes);
    for (const Piece& piece : pieces.subspan(in_dwords)) store_alone(run, piece);
    if (in_dwords == 0) return;
    llvm::Instruction* aligned = nullptr;
    llvm::Instruction* askew = nullptr;
    llvm::SplitBlockAndInsertIfThenElse(equal(address_of(run, pieces.front().first) & 3, 0).get(),
                                        position.getIterator(), &aligned, &askew,
                                        llvm::MDBuilder(function_.getContext()).createLikelyBranchWeights());
    emitter_.builder().SetInsertPoint(aligned);
    store_aligned(run, pieces.first(in_dwords), pieces.front().first);
    emitter_.builder().SetInsertPoint(askew);
    store_askew(run, pieces.first(in_dwords));
  }

  void join_stores(const Run& run, bool is_aligned) {
    const auto comes_first = [](const Piece& a, const Piece& b) { return a.second->comesBefore(b.second); };
    llvm::CallInst* last = std::ranges::max_element(run.calls, comes_first)->second;
    for (const std::vector<Piece>& cluster : clusters_of(run, is_aligned ? 3 : run.bytes)) {
      emitter_.builder().SetInsertPoint(last);
      if (is_aligned) {
        store_aligned(run, cluster, cluster.front().first & ~3);
      } else {
        store_at_any_alignment(run, cluster, *last);
      }
    }
    for (const auto [offset, call] : run.calls) call->eraseFromParent();
  }

  llvm::Function& function_;
  Emitter& emitter_;
  std::vector<Run> fetches_;
  std::vector<Run> stores_;
  std::vector<std::pair<llvm::CallInst*, llvm::Value*>> replacements_;
};

}  // namespace

void join_narrow_accesses(llvm::Function& function, Emitter& emitter) { Joiner(function, emitter).run(); }

}  // namespace teracl::r600::legalize
