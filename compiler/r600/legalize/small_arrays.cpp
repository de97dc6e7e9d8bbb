#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Scalar/SROA.h>

#include <numeric>

#include "compiler/passes/lowering_passes.h"
#include "compiler/r600/legalize/prepare.h"

namespace teracl::r600::legalize {
namespace {

constexpr std::uint64_t kMaxBytes = 128;
constexpr std::uint64_t kMaxElements = 32;
constexpr std::uint64_t kMaxElementsBesideAFrame = 8;
constexpr std::uint64_t kMaxSelects = 1024;  // For one array.

// A load or store at an offset that is `remainder` plus an unknown multiple of `step`.
struct IndexedAccess {
  llvm::Instruction* instruction;
  llvm::SmallVector<llvm::GetElementPtrInst*, 2> path;
  std::uint64_t step;
  std::uint64_t remainder;
};

class SmallArray {
 public:
  SmallArray(llvm::AllocaInst& array, std::uint64_t bytes, std::uint64_t most_elements)
      : array_(array), layout_(array.getDataLayout()), bytes_(bytes), most_elements_(most_elements) {}

  bool make_indices_constant() {
    if (!collect(array_, {}) || accesses_.empty() || selects_ > kMaxSelects) return false;
    for (const IndexedAccess& access : accesses_) expand(access);
    for (llvm::GetElementPtrInst* address : llvm::reverse(addresses_)) {
      if (address->use_empty()) address->eraseFromParent();
    }
    return true;
  }

 private:
  using Path = llvm::SmallVector<llvm::GetElementPtrInst*, 2>;

  bool collect(llvm::Value& pointer, const Path& path) {
    return llvm::all_of(pointer.uses(), [&](llvm::Use& use) {
      auto* user = llvm::cast<llvm::Instruction>(use.getUser());
      if (auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(user)) {
        addresses_.push_back(address);
        Path longer = path;
        longer.push_back(address);
        return address->getNumIndices() == 1 && collect(*address, longer);
      }
      const bool is_access =
          llvm::isa<llvm::LoadInst>(user) || (llvm::isa<llvm::StoreInst>(user) && use.getOperandNo() == 1);
      return is_access && !user->isVolatile() && !user->isAtomic() && add(*user, path);
    });
  }

  [[nodiscard]] std::uint64_t stride_of(const llvm::GetElementPtrInst& address) const {
    return layout_.getTypeAllocSize(address.getSourceElementType());
  }

  bool add(llvm::Instruction& instruction, const Path& path) {
    std::uint64_t step = 0;
    std::int64_t constant = 0;
    for (const llvm::GetElementPtrInst* address : path) {
      if (const auto* index = llvm::dyn_cast<llvm::ConstantInt>(address->getOperand(1))) {
        constant += index->getSExtValue() * static_cast<std::int64_t>(stride_of(*address));
      } else {
        step = std::gcd(step, stride_of(*address));
      }
    }
    if (step == 0) return true;
    const auto signed_step = static_cast<std::int64_t>(step);
    auto remainder = static_cast<std::uint64_t>(((constant % signed_step) + signed_step) % signed_step);
    const llvm::Align alignment = std::min(llvm::getLoadStoreAlignment(&instruction), array_.getAlign());
    if (alignment.value() > step) {
      step = alignment.value();
      remainder = 0;
    }
    llvm::Type* type = llvm::getLoadStoreType(&instruction);
    const std::uint64_t size = layout_.getTypeStoreSize(type);
    accesses_.push_back({&instruction, path, step, remainder});
    selects_ += bytes_ / step * llvm::divideCeil(size, 4);
    return size <= step && remainder + size <= bytes_ && bytes_ / step <= most_elements_;
  }

  void expand(const IndexedAccess& access) {
    llvm::Instruction& instruction = *access.instruction;
    llvm::IRBuilder<> builder(&instruction);
    llvm::Value* offset = builder.getInt32(0);
    for (const llvm::GetElementPtrInst* address : access.path) {
      llvm::Value* index = builder.CreateSExtOrTrunc(address->getOperand(1), builder.getInt32Ty());
      offset = builder.CreateAdd(offset, builder.CreateMul(index, builder.getInt32(stride_of(*address))));
    }
    llvm::Type* type = llvm::getLoadStoreType(&instruction);
    llvm::Value* result = nullptr;
    for (std::uint64_t at = access.remainder; at + layout_.getTypeStoreSize(type) <= bytes_; at += access.step) {
      llvm::Value* element = builder.CreateConstGEP1_32(builder.getInt8Ty(), &array_, at);
      const llvm::Align alignment = llvm::commonAlignment(array_.getAlign(), at);
      llvm::Value* held = builder.CreateAlignedLoad(type, element, alignment);
      llvm::Value* is_chosen = builder.CreateICmpEQ(offset, builder.getInt32(at));
      if (llvm::isa<llvm::StoreInst>(instruction)) {
        builder.CreateAlignedStore(builder.CreateSelect(is_chosen, instruction.getOperand(0), held), element,
                                   alignment);
      } else {
        result = result == nullptr ? held : builder.CreateSelect(is_chosen, held, result);
      }
    }
    if (result != nullptr) instruction.replaceAllUsesWith(result);
    instruction.eraseFromParent();
  }

  llvm::AllocaInst& array_;
  const llvm::DataLayout& layout_;
  std::uint64_t bytes_;
  std::uint64_t most_elements_;
  std::vector<llvm::GetElementPtrInst*> addresses_;  // Each comes after the one that it starts from.
  std::vector<IndexedAccess> accesses_;
  std::uint64_t selects_ = 0;
};

bool expand_indices(llvm::Function& kernel, unsigned frame_registers) {
  std::vector<std::pair<llvm::AllocaInst*, std::uint64_t>> arrays;
  std::uint64_t total = 0;
  for (llvm::Instruction& instruction : kernel.getEntryBlock()) {
    auto* array = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    const auto bytes = array != nullptr ? array->getAllocationSize(kernel.getDataLayout()) : std::nullopt;
    if (!bytes) continue;
    total += llvm::alignTo(*bytes, 4);
    if (*bytes <= kMaxBytes) arrays.emplace_back(array, *bytes);
  }
  const std::uint64_t most_elements = total <= 4 * frame_registers ? kMaxElementsBesideAFrame : kMaxElements;
  bool changed = false;
  for (const auto [array, bytes] : arrays) changed |= SmallArray(*array, bytes, most_elements).make_indices_constant();
  return changed;
}

}  // namespace

void keep_small_arrays_in_registers(compiler::PassRunner& passes, unsigned frame_registers) {
  if (!passes.run("expand_indices", [&](llvm::Function& kernel) { return expand_indices(kernel, frame_registers); }))
    return;
  passes.run(llvm::SROAPass(llvm::SROAOptions::PreserveCFG));
  compiler::reduce_to_scalars(passes);
}

}  // namespace teracl::r600::legalize
