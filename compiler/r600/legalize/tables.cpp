#include "compiler/r600/legalize/tables.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/passes/pass_runner.h"
#include "compiler/r600/legalize/accesses.h"
#include "compiler/r600/legalize/polish.h"
#include "compiler/r600/legalize/regroup.h"
#include "compiler/sizes.h"

namespace teracl::r600::legalize {
namespace {

namespace match = llvm::PatternMatch;

constexpr std::uint32_t kMostTableBytes = 8192;  // The first-level cache's size, and a quarter of local memory.
constexpr std::uint32_t kPieceBytes = abi::kMaxAccessBytes;
constexpr unsigned kRoundsOfALoop = 16;
constexpr unsigned kDeepestSum = 4;
constexpr unsigned kDeepestIndex = 8;

// Of an address. With more, items crowd into 8 or fewer of the 32 banks, and take as long as a fetch or longer.
constexpr unsigned kMostZeros = 3;

struct Lookup {
  llvm::CallInst* fetch = nullptr;
  LegalOp local_read{};
  Table table{};
  bool spreads_over_banks = false;
  llvm::SmallVector<llvm::Value*, 4> terms{};  // Their sum is its distance from the table's pointer.
};

// Only of a pointer that is known to be a multiple of 4.
std::optional<std::uint32_t> pointer_word_of(llvm::Value* value) {
  const bool is_masked = match::match(value, match::m_And(match::m_Value(), match::m_SpecificInt(~3U)));
  if (is_masked) value = llvm::cast<llvm::Instruction>(value)->getOperand(0);
  if (legal_op_of(*value) != LegalOp::Argument) return std::nullopt;
  const std::uint32_t word = constant_operand(*llvm::cast<llvm::CallInst>(value), 0);
  return is_masked || word == abi::kConstantData ? std::optional(word) : std::nullopt;
}

void gather_terms(llvm::Value* sum, unsigned depth, llvm::SmallVectorImpl<llvm::Value*>& terms) {
  if (depth == 0 || !match::match(sum, match::m_Add(match::m_Value(), match::m_Value()))) return terms.push_back(sum);
  for (llvm::Value* part : llvm::cast<llvm::Instruction>(sum)->operand_values()) gather_terms(part, depth - 1, terms);
}

// What differs among a wave's items, as far as their ids flow through operands.
class Scatter {
 public:
  static constexpr unsigned kNone = 32;

  Scatter(const llvm::Function& kernel, const Facts& facts) : facts_(facts) {
    for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
      const std::optional<LegalOp> op = legal_op_of(instruction);
      if (op == LegalOp::LocalId || op == LegalOp::GroupId) varying_.insert(&instruction);
    }
    for (unsigned next = 0; next < varying_.size(); ++next)
      varying_.insert(varying_[next]->user_begin(), varying_[next]->user_end());
  }

  // The low bits that are zero in each part of `sum` that scatters the items. Ids and counters do not scatter them:
  // fetches at such places mostly join into wide ones, and move up out of the way.
  [[nodiscard]] unsigned zeros(const llvm::Value* sum, unsigned depth) const {
    const std::optional<LegalOp> op = legal_op_of(*sum);
    if (!varying_.contains(sum) || llvm::isa<llvm::PHINode>(sum) || op == LegalOp::LocalId || op == LegalOp::GroupId)
      return kNone;
    const auto* step = llvm::dyn_cast<llvm::BinaryOperator>(sum);
    if (step == nullptr || depth == 0) return facts_.trailing_zeros(sum);
    const auto part = [&](unsigned index) { return zeros(step->getOperand(index), depth - 1); };
    const auto scaled = [&](unsigned index, std::uint64_t bits) {
      return static_cast<unsigned>(std::min<std::uint64_t>(part(index) + bits, kNone));
    };
    switch (step->getOpcode()) {
      case llvm::Instruction::Add:
      case llvm::Instruction::Sub:
      case llvm::Instruction::Or: return std::min(part(0), part(1));
      case llvm::Instruction::Mul:
        return std::min(scaled(0, facts_.trailing_zeros(step->getOperand(1))),
                        scaled(1, facts_.trailing_zeros(step->getOperand(0))));
      case llvm::Instruction::Shl: return scaled(0, facts_.range(step->getOperand(1)).getUnsignedMin().getZExtValue());
      default: return facts_.trailing_zeros(sum);
    }
  }

 private:
  const Facts& facts_;
  llvm::SetVector<const llvm::Value*> varying_;
};

std::optional<Lookup> lookup_of(llvm::CallInst& fetch, const Facts& facts, const Scatter& scatter) {
  Lookup lookup{.fetch = &fetch};
  unsigned bytes = 0;
  switch (*legal_op_of(fetch)) {
    case LegalOp::Fetch8: std::tie(lookup.local_read, bytes) = std::pair(LegalOp::LocalRead8, 1); break;
    case LegalOp::Fetch16: std::tie(lookup.local_read, bytes) = std::pair(LegalOp::LocalRead16, 2); break;
    case LegalOp::Fetch32: std::tie(lookup.local_read, bytes) = std::pair(LegalOp::LocalRead32, 4); break;
    default: return std::nullopt;
  }
  gather_terms(fetch.getArgOperand(2), kDeepestSum, lookup.terms);
  lookup.terms.push_back(fetch.getArgOperand(3));
  auto* pointer = llvm::find_if(lookup.terms, pointer_word_of);
  if (pointer == lookup.terms.end()) return std::nullopt;
  const std::uint32_t word = *pointer_word_of(*pointer);
  lookup.terms.erase(pointer);

  llvm::ConstantRange distance(llvm::APInt(32, 0));
  for (const llvm::Value* term : lookup.terms) distance = distance.add(facts.range(term));
  const std::uint64_t start = llvm::alignDown(distance.getUnsignedMin().getZExtValue(), kPieceBytes);
  const std::uint64_t end = llvm::alignTo(distance.getUnsignedMax().getZExtValue() + bytes, kPieceBytes);
  if (end - start > kMostTableBytes || end > abi::kOffsetMask) return std::nullopt;
  const unsigned zeros = scatter.zeros(fetch.getArgOperand(2), kDeepestIndex);
  if (zeros == Scatter::kNone) return std::nullopt;
  lookup.spreads_over_banks = zeros <= kMostZeros;
  lookup.table = {word, static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(end)};
  return lookup;
}

std::vector<Lookup> find_lookups(llvm::Function& kernel) {
  const Facts facts(kernel);
  const Scatter scatter(kernel, facts);
  std::vector<Lookup> lookups;
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    if (!is_cached_fetch(instruction)) continue;
    auto& fetch = llvm::cast<llvm::CallInst>(instruction);
    if (window_of(fetch) == abi::Window::Scratch) continue;
    if (std::optional<Lookup> lookup = lookup_of(fetch, facts, scatter)) lookups.push_back(std::move(*lookup));
  }
  return lookups;
}

}  // namespace

unsigned mark_lookups(llvm::Function& kernel) {
  const std::vector<Lookup> lookups = find_lookups(kernel);
  if (lookups.empty()) return 0;
  compiler::PassRunner analyses(kernel);
  unsigned runs = 0;
  for (const Lookup& lookup : lookups) {
    mark_as_lookup(*lookup.fetch);
    if (!lookup.spreads_over_banks) continue;
    runs += analyses.get<llvm::LoopAnalysis>().getLoopFor(lookup.fetch->getParent()) != nullptr ? kRoundsOfALoop : 1;
  }
  return runs;
}

std::vector<Table> read_tables_locally(LegalFunction& legal, const Chip& chip) {
  std::vector<Lookup> lookups = find_lookups(*legal.function);
  std::erase_if(lookups, [](const Lookup& lookup) { return !lookup.spreads_over_banks; });
  std::ranges::sort(lookups, {},
                    [](const Lookup& lookup) { return std::pair(lookup.table.pointer_word, lookup.table.start); });
  std::vector<Table> tables;
  std::vector<std::uint32_t> shifts;  // For each lookup, from its distance to its local address.
  std::uint32_t bytes = 0;
  for (const Lookup& lookup : lookups) {
    const auto [word, start, end] = lookup.table;
    if (tables.empty() || tables.back().pointer_word != word || tables.back().end < start)
      tables.push_back({word, start, start});
    Table& last = tables.back();
    bytes += std::max(end, last.end) - last.end;
    last.end = std::max(end, last.end);
    if (bytes > kMostTableBytes) return {};
    shifts.push_back(bytes - last.end);
  }

  Emitter emitter(*legal.function, chip);
  // A lookup may be a term of another, so all are written before any is replaced.
  std::vector<llvm::Value*> reads;
  for (const auto [lookup, shift] : llvm::zip_equal(lookups, shifts)) {
    emitter.builder().SetInsertPoint(lookup.fetch);
    Val distance = emitter.word(0);
    for (llvm::Value* term : lookup.terms) distance = distance + emitter.wrap(term);
    const Sum address = split_constant(distance + shift);
    auto* read = call_legal_op(emitter.builder(), lookup.local_read, {(address.variable + address.constant).get()});
    if (const std::optional<llvm::ConstantRange> range = lookup.fetch->getRange()) read->addRangeRetAttr(*range);
    reads.push_back(read);
  }
  for (const auto [lookup, read] : llvm::zip_equal(lookups, reads)) {
    lookup.fetch->replaceAllUsesWith(read);
    lookup.fetch->eraseFromParent();
  }
  remove_redundancy(*legal.function);
  legal.layout.local_bytes = bytes;
  return tables;
}

// A table may reach past its buffer, where fetches give rubbish that no valid index picks. Threads that are left over
// copy its last piece again.
void copy_tables(LegalFunction& legal, const std::vector<Table>& tables, const Chip& chip,
                 const compiler::Extent& threads) {
  Emitter emitter(*legal.function, chip);
  llvm::IRBuilderBase& builder = emitter.builder();
  builder.SetInsertPoint(start_of(*legal.function));

  const Val first = thread_in_group(emitter, threads) * kPieceBytes;
  const std::uint32_t stride = volume(threads) * kPieceBytes;
  std::uint32_t place = 0;
  for (const auto [word, start, end] : tables) {
    const Val source = (emitter.op(LegalOp::Argument, {word}) & ~3U) + start;
    const std::uint32_t bytes = end - start;
    for (std::uint32_t done = 0; done < bytes; done += stride) {
      const Val offset = done + stride > bytes ? min_unsigned(first + done, bytes - kPieceBytes) : first + done;
      const Val piece = emitter.op(LegalOp::Fetch128, {abi::rat(abi::Window::Heap0), 0, source + offset, 0});
      const auto dword = [&](unsigned index) {
        return emitter.wrap(builder.CreateExtractElement(piece.get(), builder.getInt32(index)));
      };
      emitter.op(LegalOp::LocalWrite64, {offset + place, dword(0), dword(1)});
      emitter.op(LegalOp::LocalWrite64, {offset + (place + 8), dword(2), dword(3)});
    }
    place += bytes;
  }
  emitter.op(LegalOp::Barrier);
  legal.layout.windows.set(abi::rat(abi::Window::Heap0));
}

}  // namespace teracl::r600::legalize
