// Registers always hold the host's pointers. A 32-bit module sees them, in memory and as integers, through a table of
// the ranges that its launch can reach, which keeps their alignment, order and distances.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "compiler/cpu/item_function.h"
#include "compiler/error.h"
#include "compiler/passes/primitives.h"

namespace teracl::compiler::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;

struct Range {
  const Value* object = nullptr;  // A pointer whose underlying object is this lies in the range.
  Value* start = nullptr;         // All three are i64.
  Value* size = nullptr;
  Value* address32 = nullptr;
};

class PointerTable {
 public:
  PointerTable(llvm::Function& item, const KernelInfo& info, std::uint64_t private_bytes)
      : builder_(item.getContext()) {
    llvm::BasicBlock& entry = item.getEntryBlock();
    builder_.SetInsertPoint(&entry.front());
    const auto word = [&](std::size_t offset) { return load_from_launch(builder_, builder_.getInt64Ty(), offset); };
    const auto add_object = [&](Value* object, Value* size, std::uint64_t address32) {
      ranges_.push_back({object, as_integer(object), size, builder_.getInt64(address32)});
    };
    const LaunchLayout layout(info);
    add_object(item.getArg(kLocalArena), word(offsetof(LaunchHeader, local_bytes)), kLocalAddress32);
    add_object(item.getArg(kPrivateArena), builder_.getInt64(private_bytes), kPrivateAddress32);
    add_object(item.getArg(kLaunch), builder_.getInt64(layout.size), kConstantAddress32);

    std::uint64_t address32 = kConstantAddress32 + layout.size;
    for (llvm::GlobalVariable& constant : item.getParent()->globals()) {
      const std::uint64_t size = item.getDataLayout().getTypeAllocSize(constant.getValueType());
      address32 =
          llvm::alignTo(address32 + 1, std::max(constant.getAlign().valueOrOne(), llvm::Align(kBlockAlignment)));
      add_object(&constant, builder_.getInt64(size), address32);
      address32 += size;
    }
    fits_32_bits_ = address32 < kLocalAddress32 && private_bytes < kBufferAddress32 - kPrivateAddress32;

    for (const auto [parameter, slot] : llvm::zip_equal(info.parameters, layout.slot_offsets)) {
      if (parameter.kind != Parameter::Kind::Buffer) continue;
      ranges_.push_back({buffer_in_slot(entry, slot), word(slot + offsetof(BufferSlot, allocation)),
                         word(slot + offsetof(BufferSlot, allocation_size)),
                         word(slot + offsetof(BufferSlot, allocation_address32))});
    }
  }

  void answer_address_space(Instruction& query) {
    builder_.SetInsertPoint(&query);
    Value* address = as_integer(query.getOperand(0));
    Value* space = builder_.getInt32(kGlobal);
    for (const auto& [range, in_range] : llvm::zip(ranges_, std::array{kLocal, kPrivate, kPrivate})) {
      Value* inside = builder_.CreateICmpULE(builder_.CreateSub(address, range.start), range.size);
      space = builder_.CreateSelect(inside, builder_.getInt32(in_range), space);
    }
    replace(query, space);
  }

  void translate(Instruction& instruction) {
    if (!fits_32_bits_) throw CompileError("the constants or private arrays do not fit a 32-bit address space");
    builder_.SetInsertPoint(&instruction);
    llvm::Type* type = instruction.getType();
    if (llvm::isa<llvm::PtrToIntInst, llvm::PtrToAddrInst>(instruction)) {
      replace(instruction, builder_.CreateZExtOrTrunc(encode(instruction.getOperand(0)), type));
    } else if (llvm::isa<llvm::IntToPtrInst>(instruction)) {
      replace(instruction, decode(builder_.CreateZExtOrTrunc(instruction.getOperand(0), builder_.getInt32Ty()), type));
    } else if (llvm::isa<llvm::StoreInst>(instruction)) {
      instruction.setOperand(0, encode(instruction.getOperand(0)));
    } else if (llvm::isa<llvm::LoadInst>(instruction)) {
      Instruction* narrow = instruction.clone();
      narrow->dropUnknownNonDebugMetadata();
      narrow->mutateType(builder_.getInt32Ty());
      replace(instruction, decode(builder_.Insert(narrow), type));
    } else {
      throw CompileError("atomic operations on 32-bit pointers are not supported on the CPU");
    }
  }

 private:
  static const Value* buffer_in_slot(const llvm::BasicBlock& entry, std::size_t slot) {
    for (const Instruction& instruction : entry) {
      if (!llvm::isa<llvm::LoadInst>(instruction) || !instruction.getType()->isPointerTy()) continue;
      std::int64_t offset = 0;
      llvm::GetPointerBaseWithConstantOffset(instruction.getOperand(0), offset, entry.getDataLayout());
      if (offset == static_cast<std::int64_t>(slot)) return &instruction;
    }
    return nullptr;
  }

  static void replace(Instruction& instruction, Value* value) {
    instruction.replaceAllUsesWith(value);
    instruction.eraseFromParent();
  }

  Value* as_integer(Value* pointer) { return builder_.CreatePtrToInt(pointer, builder_.getInt64Ty()); }

  // An address outside every range, such as null, keeps its value. The end of a range counts as part of it.
  Value* look_up(Value* address, Value* Range::* from, Value* Range::* to) {
    Value* result = address;
    for (const auto predicate : {llvm::CmpInst::ICMP_EQ, llvm::CmpInst::ICMP_ULT}) {
      for (const Range& range : ranges_) {
        Value* offset = builder_.CreateSub(address, range.*from);
        result = builder_.CreateSelect(builder_.CreateICmp(predicate, offset, range.size),
                                       builder_.CreateAdd(range.*to, offset), result);
      }
    }
    return result;
  }

  Value* encode(Value* pointer) {
    Value* address = as_integer(pointer);
    const auto known = std::ranges::find(ranges_, llvm::getUnderlyingObject(pointer, 0), &Range::object);
    Value* encoded = known != ranges_.end()
                         ? builder_.CreateAdd(known->address32, builder_.CreateSub(address, known->start))
                         : look_up(address, &Range::start, &Range::address32);
    return builder_.CreateTrunc(encoded, builder_.getInt32Ty());
  }

  Value* decode(Value* address32, llvm::Type* type) {
    Value* address = builder_.CreateZExt(address32, builder_.getInt64Ty());
    return builder_.CreateIntToPtr(look_up(address, &Range::address32, &Range::start), type);
  }

  llvm::IRBuilder<> builder_;
  std::vector<Range> ranges_;  // Local memory, private arrays and by-value parameters come first.
  bool fits_32_bits_ = true;
};

bool exposes_pointer(const Instruction& instruction) {
  if (llvm::isa<llvm::PtrToIntInst, llvm::PtrToAddrInst, llvm::IntToPtrInst>(instruction)) return true;
  const llvm::Type* accessed = instruction.getAccessType();
  const bool is_parameter = llvm::isa<llvm::LoadInst>(instruction) && instruction.getParent()->isEntryBlock();
  return accessed != nullptr && accessed->isPointerTy() && !is_parameter;
}

}  // namespace

void resolve_pointer_values(llvm::Function& item, const KernelInfo& info, unsigned address_bits,
                            std::uint64_t private_bytes) {
  llvm::SmallVector<Instruction*> queries;
  llvm::SmallVector<Instruction*> exposures;
  for (Instruction& instruction : llvm::instructions(item)) {
    if (primitive_of(instruction) == Primitive::AddressSpaceOf) queries.push_back(&instruction);
    if (address_bits == 32 && exposes_pointer(instruction)) exposures.push_back(&instruction);
  }
  if (queries.empty() && exposures.empty()) return;
  PointerTable table(item, info, private_bytes);
  for (Instruction* query : queries) table.answer_address_space(*query);
  for (Instruction* exposure : exposures) table.translate(*exposure);
}

}  // namespace teracl::compiler::cpu
