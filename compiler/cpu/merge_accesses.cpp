// Loads move up to the first of their kind in a basic block, and stores down to the last, past nothing that may touch
// the same bytes.
#include <llvm/Analysis/ValueTracking.h>

#include <bit>
#include <list>

#include "compiler/cpu/item_function.h"
#include "compiler/passes/divergence.h"

namespace teracl::compiler::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr std::int64_t kMostBytes = 64;
constexpr std::int64_t kMostElements = 16;
// Keeps the search linear in the size of a block.
constexpr std::size_t kMostOpenChains = 16;
constexpr std::size_t kLongestChain = 128;

struct Access {
  explicit Access(Instruction& instruction)
      : instruction(&instruction),
        type(llvm::getLoadStoreType(&instruction)),
        base(llvm::GetPointerBaseWithConstantOffset(llvm::getLoadStorePointerOperand(&instruction), begin,
                                                    instruction.getDataLayout())),
        end(begin + instruction.getDataLayout().getTypeStoreSize(type)) {}

  [[nodiscard]] bool is_store() const { return llvm::isa<llvm::StoreInst>(instruction); }
  [[nodiscard]] unsigned element_bits() const { return type->getScalarSizeInBits(); }
  [[nodiscard]] unsigned address_space() const { return llvm::getLoadStoreAddressSpace(instruction); }
  [[nodiscard]] bool overlaps(const Access& other) const { return begin < other.end && other.begin < end; }

  Instruction* instruction;
  llvm::Type* type;
  std::int64_t begin = 0;
  Value* base;
  std::int64_t end;
};

// Accesses of one kind to one base, which may all move to where any of them is.
struct Chain {
  std::vector<Access> members;
  // For a chain of loads, the stores to the same base that are after its first member, or may yet move there.
  std::vector<Access> passed_stores;
};

bool may_share_memory(const Access& a, const Access& b) {
  const auto memory = [](const Access& access) {
    return access.address_space() == kConstant ? kGlobal : access.address_space();
  };
  if (memory(a) != memory(b)) return memory(a) == kGeneric || memory(b) == kGeneric;
  const auto* one = llvm::dyn_cast<llvm::LoadInst>(llvm::getUnderlyingObject(a.base));
  const auto* other = llvm::dyn_cast<llvm::LoadInst>(llvm::getUnderlyingObject(b.base));
  return one == nullptr || other == nullptr || one == other || !one->hasMetadata(kDistinctBuffer) ||
         !other->hasMetadata(kDistinctBuffer);
}

// Replaces accesses that follow each other in memory by one.
void merge(llvm::ArrayRef<Access> run) {
  const Access& lowest = run.front();
  const auto order = [](const Access& a, const Access& b) { return a.instruction->comesBefore(b.instruction); };
  llvm::IRBuilder<> builder(
      (lowest.is_store() ? llvm::max_element(run, order) : llvm::min_element(run, order))->instruction);
  const std::int64_t element_bytes = lowest.element_bits() / 8;
  auto* type =
      llvm::FixedVectorType::get(lowest.type->getScalarType(), (run.back().end - lowest.begin) / element_bytes);
  const llvm::Align alignment = llvm::getLoadStoreAlignment(lowest.instruction);
  Value* address = builder.CreateAddrSpaceCast(builder.CreatePtrAdd(lowest.base, builder.getInt64(lowest.begin)),
                                               builder.getPtrTy(lowest.address_space()));
  Value* whole = lowest.is_store() ? static_cast<Value*>(llvm::PoisonValue::get(type))
                                   : builder.CreateAlignedLoad(type, address, alignment);
  for (const Access& access : run) {
    Value* part = lowest.is_store() ? access.instruction->getOperand(0) : llvm::PoisonValue::get(access.type);
    for (std::int64_t index = 0; index < (access.end - access.begin) / element_bytes; ++index) {
      const std::int64_t position = (access.begin - lowest.begin) / element_bytes + index;
      if (lowest.is_store()) {
        Value* element = access.type->isVectorTy() ? builder.CreateExtractElement(part, index) : part;
        whole = builder.CreateInsertElement(whole, builder.CreateBitCast(element, type->getElementType()), position);
      } else {
        Value* element =
            builder.CreateBitCast(builder.CreateExtractElement(whole, position), access.type->getScalarType());
        part = access.type->isVectorTy() ? builder.CreateInsertElement(part, element, index) : element;
      }
    }
    if (!lowest.is_store()) access.instruction->replaceAllUsesWith(part);
  }
  if (lowest.is_store()) builder.CreateAlignedStore(whole, address, alignment);
  for (const Access& access : run) access.instruction->eraseFromParent();
}

class Merger {
 public:
  Merger(llvm::Function& item, const LaneLayout& lanes)
      : order_(item), divergence_(order_, argument_shapes(item, lanes), lanes.width) {}

  void run() {
    for (const BlockOrder::Entry& entry : order_.entries()) {
      for (Instruction& instruction : *entry.block) visit(instruction);
      close_if([](const Chain&) { return true; });
    }
    for (const std::vector<Access>& run : runs_) merge(run);
  }

 private:
  void visit(Instruction& instruction) {
    if (!instruction.mayReadOrWriteMemory()) return;
    if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) || instruction.isAtomic() ||
        instruction.isVolatile()) {
      return close_if([](const Chain&) { return true; });
    }
    const Access access(instruction);
    close_if([&](const Chain& chain) { return must_end(chain, access); });
    Chain* own = nullptr;
    for (Chain& chain : open_) {
      const Access& first = chain.members.front();
      if (first.base != access.base) continue;
      if (access.is_store() && !first.is_store()) chain.passed_stores.push_back(access);
      if (first.is_store() == access.is_store() && first.element_bits() == access.element_bits()) own = &chain;
    }
    if (!is_candidate(access)) return;
    if (own == nullptr) {
      std::vector<Access> stores = access.is_store() ? std::vector<Access>{} : movable_stores(access.base);
      own = &open_.emplace_back(Chain{.members = {}, .passed_stores = std::move(stores)});
    }
    own->members.push_back(access);
    if (open_.size() > kMostOpenChains) close_if([&](const Chain& chain) { return &chain == &open_.front(); });
  }

  [[nodiscard]] std::vector<Access> movable_stores(const Value* base) const {
    std::vector<Access> stores;
    for (const Chain& chain : open_) {
      const Access& first = chain.members.front();
      if (first.base == base && first.is_store()) llvm::append_range(stores, chain.members);
    }
    return stores;
  }

  [[nodiscard]] bool is_candidate(const Access& access) const {
    const Shape shape = divergence_.shape_of(access.base);
    // Private arrays are interleaved instead.
    return access.address_space() != kPrivate && access.element_bits() >= 8 &&
           std::has_single_bit(access.element_bits()) &&
           (shape.varying || std::abs(shape.stride) > access.end - access.begin);
  }

  static bool must_end(const Chain& chain, const Access& access) {
    const Access& first = chain.members.front();
    if (first.base != access.base) return (first.is_store() || access.is_store()) && may_share_memory(first, access);
    if (chain.members.size() + chain.passed_stores.size() >= kLongestChain) return true;
    const auto is_overlapped = [&](const Access& other) { return access.overlaps(other); };
    if (first.is_store()) return llvm::any_of(chain.members, is_overlapped);
    return !access.is_store() && llvm::any_of(chain.passed_stores, is_overlapped);
  }

  void close_if(llvm::function_ref<bool(const Chain&)> predicate) {
    open_.remove_if([&](Chain& chain) {
      if (!predicate(chain)) return false;
      find_runs(chain.members);
      return true;
    });
  }

  void find_runs(std::vector<Access>& members) {
    llvm::sort(members, [](const Access& a, const Access& b) { return a.begin < b.begin; });
    const Shape shape = divergence_.shape_of(members.front().base);
    const std::int64_t element_bytes = members.front().element_bits() / 8;
    const std::int64_t most_bytes =
        std::min({kMostBytes, kMostElements * element_bytes, shape.varying ? kMostBytes : std::abs(shape.stride)});
    for (auto first = members.begin(); first != members.end();) {
      auto end = first + 1;
      for (auto last = first + 1; last != members.end() && last->begin == (last - 1)->end; ++last) {
        const std::int64_t bytes = last->end - first->begin;
        if (bytes > most_bytes) break;
        if (bytes == 3 * element_bytes || llvm::isPowerOf2_64(bytes)) end = last + 1;
      }
      if (end - first > 1) runs_.emplace_back(first, end);
      first = end;
    }
  }

  BlockOrder order_;
  Divergence divergence_;
  std::list<Chain> open_;
  std::vector<std::vector<Access>> runs_;
};

}  // namespace

void merge_accesses(llvm::Function& item, const LaneLayout& lanes) { Merger(item, lanes).run(); }

}  // namespace teracl::compiler::cpu
