#include "compiler/r600/legalize/own_clearing.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/debug.h"
#include "compiler/passes/pass_runner.h"
#include "compiler/r600/legalize/regroup.h"
#include "compiler/sizes.h"

namespace teracl::r600::legalize {
namespace {

// Clocks that a wave adds, beside one for each read's limit.
constexpr std::uint64_t kClearingClocks = 16;
// Half of a wipe's, since one of those serves all launches of a submission.
constexpr std::uint64_t kMostClocks = abi::kWipeClocks / 2;

struct Read {
  llvm::Use* address;
  unsigned bytes;
};

// An atomic whose result has no use shows nothing.
std::vector<Read> local_reads(llvm::Function& kernel) {
  std::vector<Read> reads;
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    const std::optional<LegalOp> op = legal_op_of(instruction);
    if (!op || instruction.use_empty()) continue;
    switch (*op) {
      case LegalOp::LocalRead8: reads.push_back({&instruction.getOperandUse(0), 1}); break;
      case LegalOp::LocalRead16: reads.push_back({&instruction.getOperandUse(0), 2}); break;
      case LegalOp::LocalRead32:
      case LegalOp::LocalCompareExchange: reads.push_back({&instruction.getOperandUse(0), 4}); break;
      case LegalOp::LocalAtomic: reads.push_back({&instruction.getOperandUse(1), 4}); break;
      default: break;
    }
  }
  return reads;
}

llvm::Instruction* instruction_of(const Read& read) { return llvm::cast<llvm::Instruction>(read.address->getUser()); }

}  // namespace

bool suits_own_clearing(const LegalFunction& prepared, const Chip& chip, const Variant& variant) {
  if (!variant.local_fits || debug_enabled("r600-no-own-clearing")) return false;
  const std::uint64_t most_threads = variant.local_size ? volume(*variant.local_size) : kMaxGroupSize;
  if (prepared.layout.local_bytes > most_threads * abi::kClearedBytes) return false;
  const std::vector<Read> reads = local_reads(*prepared.function);
  if (reads.empty() || likely_waves(variant, chip) * (kClearingClocks + reads.size()) > kMostClocks) return false;
  compiler::PassRunner analyses(*prepared.function);
  return std::ranges::none_of(reads, [&](const Read& read) {
    return analyses.get<llvm::LoopAnalysis>().getLoopFor(instruction_of(read)->getParent()) != nullptr;
  });
}

void clear_own_local_memory(const LegalFunction& legal, Emitter& emitter, const Variant& variant) {
  // Known ranges would spare some limits, but they hold only for a kernel that keeps the language's rules.
  for (const Read& read : local_reads(*legal.function)) {
    emitter.builder().SetInsertPoint(instruction_of(read));
    const Val address = emitter.wrap(read.address->get());
    if (const auto fixed = address.constant(); fixed && std::uint64_t{*fixed} + read.bytes <= legal.layout.local_bytes)
      continue;
    const Val last = emitter.op(LegalOp::Argument, {abi::kLastLocalWord}) + (4 - read.bytes);
    read.address->set(min_unsigned(address, last).get());
  }

  emitter.builder().SetInsertPoint(start_of(*legal.function));
  std::optional<compiler::Extent> threads;
  if (variant.local_size) threads = legal.layout.arrangement.shape(*variant.local_size, {}).threads;
  const Val thread = thread_in_group(emitter, threads);
  for (std::uint32_t offset = 0; offset < abi::kClearedBytes; offset += 8) {
    emitter.op(LegalOp::LocalWrite64, {emitter.op(LegalOp::MulAddU24, {thread, abi::kClearedBytes, offset}),
                                       abi::kWipedWord, abi::kWipedWord});
  }
  emitter.op(LegalOp::Barrier);
}

}  // namespace teracl::r600::legalize
