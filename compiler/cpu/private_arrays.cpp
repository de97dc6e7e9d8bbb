#include <fmt/format.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/cpu/item_function.h"
#include "compiler/error.h"

namespace teracl::compiler::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;

// Everything that is done with an array whose address goes nowhere else.
struct ArrayUses {
  llvm::SmallVector<llvm::GetElementPtrInst*> steps;
  llvm::SmallVector<Instruction*> accesses;
  std::uint64_t element_bytes = 8;  // Divides the size and the alignment of every access.
};

std::optional<ArrayUses> find_uses(llvm::AllocaInst& array) {
  const llvm::DataLayout& layout = array.getDataLayout();
  ArrayUses uses;
  llvm::SmallVector<Value*> pointers{&array};
  while (!pointers.empty()) {
    Value* pointer = pointers.pop_back_val();
    for (llvm::User* user : pointer->users()) {
      if (auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(user)) {
        uses.steps.push_back(step);
        pointers.push_back(step);
        continue;
      }
      if (llvm::getLoadStorePointerOperand(user) != pointer) return std::nullopt;
      llvm::Type* element = llvm::getLoadStoreType(user)->getScalarType();
      if (element->isPointerTy() || !layout.typeSizeEqualsStoreSize(element)) return std::nullopt;
      const llvm::Align alignment = std::min(llvm::getLoadStoreAlignment(user), array.getAlign());
      uses.element_bytes =
          llvm::MinAlign(uses.element_bytes, llvm::MinAlign(alignment.value(), layout.getTypeStoreSize(element)));
      uses.accesses.push_back(llvm::cast<Instruction>(user));
    }
  }
  return uses;
}

Instruction* mark_interleaved(Instruction* access) {
  access->setMetadata(kInterleaved, llvm::MDNode::get(access->getContext(), {}));
  return access;
}

// Replaces a wider access by one for each element, `pitch` bytes apart.
void split_access(Instruction& access, std::uint64_t element_bytes, std::uint64_t pitch) {
  llvm::Type* type = llvm::getLoadStoreType(&access);
  const std::uint64_t count = access.getDataLayout().getTypeStoreSize(type) / element_bytes;
  llvm::IRBuilder<> builder(&access);
  llvm::Type* element =
      type->getScalarSizeInBits() == element_bytes * 8 ? type->getScalarType() : builder.getIntNTy(element_bytes * 8);
  auto* elements_type = llvm::FixedVectorType::get(element, count);
  const auto address = [&](std::uint64_t index) {
    return builder.CreatePtrAdd(llvm::getLoadStorePointerOperand(&access), builder.getInt64(index * pitch));
  };
  if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&access)) {
    Value* elements = builder.CreateBitCast(store->getValueOperand(), elements_type);
    for (std::uint64_t index = 0; index < count; ++index) {
      mark_interleaved(builder.CreateStore(builder.CreateExtractElement(elements, index), address(index)));
    }
  } else {
    Value* elements = llvm::PoisonValue::get(elements_type);
    for (std::uint64_t index = 0; index < count; ++index) {
      elements =
          builder.CreateInsertElement(elements, mark_interleaved(builder.CreateLoad(element, address(index))), index);
    }
    access.replaceAllUsesWith(builder.CreateBitCast(elements, type));
  }
  access.eraseFromParent();
}

// Spreads the array out, so that the lanes' copies of each element lie side by side.
void interleave(const ArrayUses& uses, unsigned width) {
  for (llvm::GetElementPtrInst* step : uses.steps) {
    const std::uint64_t scale = step->getDataLayout().getTypeAllocSize(step->getSourceElementType());
    llvm::Type* spread = llvm::ArrayType::get(llvm::Type::getInt8Ty(step->getContext()), scale * width);
    step->setSourceElementType(spread);
    step->setResultElementType(spread);
  }
  for (Instruction* access : uses.accesses) {
    if (access->getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(access)) > uses.element_bytes) {
      split_access(*access, uses.element_bytes, uses.element_bytes * width);
    } else {
      llvm::setLoadStoreAlignment(mark_interleaved(access), llvm::Align(uses.element_bytes));
    }
  }
}

}  // namespace

std::uint64_t place_private_arrays(llvm::Function& item, const BlockShape& shape) {
  llvm::SmallVector<llvm::AllocaInst*> arrays;
  for (Instruction& instruction : llvm::instructions(item)) {
    if (auto* array = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) arrays.push_back(array);
  }
  if (arrays.empty()) return 0;

  // Without barriers one block ends before the next begins, so all can use the same memory.
  const bool whole_group = !barriers_of(item).empty();
  const unsigned width = shape.lanes.width;
  llvm::IRBuilder<> builder(&item.getEntryBlock().front());
  Value* row = builder.getInt32(0);
  std::uint64_t rows = 1;
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    const std::uint64_t items = shape.step.at(dimension) * (whole_group ? shape.count.at(dimension) : 1);
    const unsigned per_row = kLocalIdX + dimension == shape.lanes.lane_argument ? width : 1;
    if (items == per_row) continue;
    Value* position = builder.CreateUDiv(item.getArg(kLocalIdX + dimension), builder.getInt32(per_row));
    if (!whole_group) position = builder.CreateURem(position, builder.getInt32(items / per_row));
    row = builder.CreateAdd(row, builder.CreateMul(position, builder.getInt32(rows)));
    rows *= items / per_row;
  }
  Value* lane = builder.CreateAnd(item.getArg(shape.lanes.lane_argument), width - 1);

  std::uint64_t size = 0;
  for (llvm::AllocaInst* array : arrays) {
    const std::optional<ArrayUses> uses = width > 1 ? find_uses(*array) : std::nullopt;
    const std::uint64_t bytes = llvm::alignTo(*array->getAllocationSize(item.getDataLayout()), array->getAlign());
    size = llvm::alignTo(size, std::max(array->getAlign(), llvm::Align(64)));
    if (bytes > kSmallBufferBytes || size + bytes * width * rows > kSmallBufferBytes) {
      throw CompileError(fmt::format("the private arrays of {} work-items need more than 2 GiB", width * rows));
    }
    if (uses) interleave(*uses, width);
    Value* offset = builder.CreateAdd(builder.CreateMul(row, builder.getInt32(bytes * width)),
                                      builder.CreateMul(lane, builder.getInt32(uses ? uses->element_bytes : bytes)));
    Value* start = builder.CreatePtrAdd(item.getArg(kPrivateArena), builder.getInt64(size));
    array->replaceAllUsesWith(builder.CreatePtrAdd(start, offset));
    size += bytes * width * rows;
  }
  for (llvm::AllocaInst* array : arrays) array->eraseFromParent();
  return size;
}

}  // namespace teracl::compiler::cpu
